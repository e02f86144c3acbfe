# Ruby loads this before each program. It has minitest and RSpec write each test's outcome to the roll.
module JedenRoll
  PATH = File.join(File.dirname(__FILE__), "roll")
  @lines = []

  def self.record(runner, outcome, name)
    @lines << "#{runner}\t#{outcome}\t#{name.scrub.gsub(/\s+/, ' ')}\n"
  end

  # The programs that a test starts are no part of the roll.
  def self.withdraw
    ENV["RUBYOPT"] = ENV.fetch("RUBYOPT", "").sub("-r#{__FILE__}", "").strip
  end

  # Written last, when no test has a stub on File any more.
  owner = Process.pid
  at_exit { File.write(PATH, @lines.join, mode: "a") if Process.pid == owner && !@lines.empty? }

  module ForMinitest
    def start(*)
      JedenRoll.withdraw
      super
    end

    def record(result)
      outcome = { "." => "passed", "F" => "failed", "E" => "crashed" }.fetch(result.result_code, "skipped")
      owner = result.respond_to?(:klass) ? result.klass : result.class
      JedenRoll.record("minitest", outcome, "#{owner}##{result.name}")
      super
    end
  end

  module ForRspec
    def start(*)
      JedenRoll.withdraw
      super
    end

    def example_passed(example)
      JedenRoll.record("rspec", "passed", ForRspec.name_of(example))
      super
    end

    def example_failed(example)
      is_assertion = example.exception.class.name.to_s.match?(/Expectation|Assertion|PendingExampleFixed/)
      JedenRoll.record("rspec", is_assertion ? "failed" : "crashed", ForRspec.name_of(example))
      super
    end

    def self.name_of(example)
      groups = example.example_group.parent_groups.reverse.map(&:description)
      file = example.metadata[:rerun_file_path] || example.file_path
      # RSpec words a missing title by how far the example got, so its position stands in.
      is_untitled = example.metadata[:description_args].empty?
      title = is_untitled ? "example_#{example.metadata[:scoped_id].split(':').last}" : example.description
      [file.delete_prefix("./"), *groups, title].reject(&:empty?).join(" > ")
    end
  end

  PATCHES = { "Minitest::CompositeReporter" => ForMinitest, "RSpec::Core::Reporter" => ForRspec }.freeze
  NAME = Module.instance_method(:name)
  TracePoint.trace(:end) do |trace|
    patch = PATCHES[NAME.bind(trace.self).call]
    trace.self.prepend(patch) if patch
  end
end
