// Node loads this before each program. It makes jest and vitest name every test, and mocha write the roll.
// It stays within what Node 12 can read.
const fs = require("fs");
const path = require("path");

/** With any of these set, jest prints only what failed. */
const AGENT_VARIABLES = `AI_AGENT AUGMENT_AGENT CLAUDE_CODE CLAUDECODE CODEX_SANDBOX CODEX_THREAD_ID CURSOR_AGENT
  GEMINI_CLI GOOSE_PROVIDER OPENCODE REPL_ID`.split(/\s+/);

/** The programs that a test starts are no part of the roll. */
function withdraw() {
  const rest = (process.env.NODE_OPTIONS || "").replace(`--require "${path.join(__dirname, "names.cjs")}"`, "").trim();
  if (rest) process.env.NODE_OPTIONS = rest;
  else delete process.env.NODE_OPTIONS;
}

function addOption(option) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, option);
}

function isGiven(pattern) {
  return process.argv.some((word) => pattern.test(word));
}

function jest() {
  withdraw();
  AGENT_VARIABLES.forEach((name) => delete process.env[name]);
  if (!isGiven(/^--(no-)?verbose/)) addOption("--verbose");
}

function vitest() {
  withdraw();
  // A reporter on the command line would replace those that the project chose.
  const settings = fs.readdirSync(".").filter((name) => /^vite(st)?\..*[jt]s$/.test(name));
  const hasChosen = settings.some((name) => /\breporters\b/.test(fs.readFileSync(name, "utf8")));
  const isOtherCommand = /^(bench|init|list)$/.test(process.argv[2]);
  if (!hasChosen && !isOtherCommand && !isGiven(/^(--reporter|--config|-c$)/)) addOption("--reporter=verbose");
}

/** mocha's runner is an event emitter, in whichever process and module format it is loaded. */
function mocha() {
  const emitter = require("events").prototype;
  const emit = emitter.emit;
  emitter.emit = function (event, ...details) {
    if (event === "start" && this.suite && this.suite.root) {
      emitter.emit = emit;
      withdraw();
      callRoll(this);
    }
    return emit.call(this, event, ...details);
  };
}

function callRoll(runner) {
  // Tests may replace the functions of `fs`.
  const { appendFileSync } = fs;
  const lines = [];
  const record = (outcome, test) => {
    const name = test.titlePath().join(" > ").replace(/\s+/g, " ");
    if (test.type !== "hook") lines.push(`mocha\t${outcome}\t${name}\n`);
  };
  runner.on("pass", (test) => record("passed", test));
  runner.on("fail", (test, error) => record(/assert/i.test(error && error.name) ? "failed" : "crashed", test));
  runner.on("end", () => appendFileSync(path.join(__dirname, "roll"), lines.join("")));
}

const program = process.argv[1] || "";
if (/\/jest(\.js)?$/.test(program)) jest();
if (/\/vitest(\.mjs)?$/.test(program)) vitest();
if (/\/(_?mocha|mocha\/lib\/cli\/cli)(\.c?js)?$/.test(program)) mocha();
