// Generated from contracts/schemas/rpc.schema.json by `npm run schemas`. Do not edit.

export interface Methods {
  "initialize": { params: NoParams; result: Initialized };
  "shutdown": { params: NoParams; result: ShuttingDown };
  "session/new": { params: SessionOptions; result: Opened };
  "session/open": { params: OpenParams; result: Opened };
  "session/load": { params: OpenParams; result: Opened };
  "session/prompt": { params: PromptParams; result: PromptResult };
  "session/pursue": { params: PursueParams; result: PromptResult };
  "session/cancel": { params: RequestParams; result: Aborted };
  "session/status": { params: SessionParams; result: Activity };
  "session/dispose": { params: SessionParams; result: Disposed };
  "session/completion/get": { params: SessionParams; result: Retained };
  "session/completion/add": { params: AddParams; result: Retained };
  "session/completion/control": { params: ControlParams; result: Retained };
  "session/completion/answer": { params: AnswerParams; result: Retained };
  "session/completion/continue": { params: RequestParams; result: PromptResult };
  "session/permission_response": { params: PermissionResponse; result: Accepted };
  "session/input_response": { params: InputResponse; result: Accepted };
  "config/contracts/get": { params: NoParams; result: ContractsReport };
  "config/contracts/set": { params: ContractChange; result: ContractsReport };
  "config/communication/get": { params: NoParams; result: CommunicationReport };
  "config/communication/set": { params: CommunicationChange; result: CommunicationReport };
  "workspace/status": { params: NoParams; result: WorkspaceReport };
  "workspace/discover": { params: DiscoverParams; result: WorkspaceReport };
  "workspace/adopt": { params: AdoptParams; result: WorkspaceReport };
}

export type NoParams = Record<string, never>;

export interface Initialized {
  protocol: string;
  capabilities: Capabilities;
}

export interface Capabilities {
  protocolVersion: number;
  prompt: boolean;
  abort: boolean;
  resume: boolean;
  eventSubscription: boolean;
  elicitation: boolean;
  approval: boolean;
  transports: string[];
}

export interface ShuttingDown {
  shuttingDown: boolean;
}

/** What holds for each run of a session. The fields may also be sent inside `options`. */
export interface SessionOptions {
  cwd?: string | null;
  model?: string | null;
  reviewModel?: string | null;
  effort?: Effort | null;
  maxTokens?: number | null;
  maxSteps?: number | null;
  maxRounds?: number | null;
  /** US dollars. */
  maxCost?: number | null;
  timeoutMs?: number | null;
  allowWrite?: boolean | null;
  allowCommand?: boolean | null;
  noNetwork?: boolean | null;
  /** Approves each call that lacks its grant, without asking. */
  autoApprove?: boolean | null;
  /** `HOST` or `HOST:PORT`, for the fetch and SSH tools. */
  allowHosts?: string[] | null;
  /** More folders that commands may write. */
  writable?: string[] | null;
  requireSandbox?: boolean | null;
  /** The shell line of another agent, which does the work. */
  executor?: string | null;
  waitForQuotaMs?: number | null;
}

export type Effort = "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

export interface Opened {
  sessionId: string;
  sessionPath: string;
}

/** What holds for each run of a session. The fields may also be sent inside `options`. */
export interface OpenParams {
  /** An id, its unique start, or a `sessionPath`. */
  session: string;
  cwd?: string | null;
  model?: string | null;
  reviewModel?: string | null;
  effort?: Effort | null;
  maxTokens?: number | null;
  maxSteps?: number | null;
  maxRounds?: number | null;
  /** US dollars. */
  maxCost?: number | null;
  timeoutMs?: number | null;
  allowWrite?: boolean | null;
  allowCommand?: boolean | null;
  noNetwork?: boolean | null;
  /** Approves each call that lacks its grant, without asking. */
  autoApprove?: boolean | null;
  /** `HOST` or `HOST:PORT`, for the fetch and SSH tools. */
  allowHosts?: string[] | null;
  /** More folders that commands may write. */
  writable?: string[] | null;
  requireSandbox?: boolean | null;
  /** The shell line of another agent, which does the work. */
  executor?: string | null;
  waitForQuotaMs?: number | null;
}

/** What a request is held to. */
export interface PromptParams {
  sessionId: string;
  prompt: string;
  /** Names the run in its events, and for `session/cancel`. */
  requestId?: string | null;
  /** Shell commands that must exit 0. */
  checks?: string[];
  hiddenChecks?: string[];
  hiddenDir?: string | null;
  mayEdit?: string[];
  mayChange?: string[];
  protect?: string[];
  knownFailing?: string[];
  exam?: boolean | null;
  /** Has an exam written, and adds it to the project's tests once it passes. */
  keepExam?: boolean | null;
  /** The least grade that the work may be accepted with. */
  require?: Requirement | null;
}

export type Requirement = "tested" | "checked" | "reviewed";

/** How a run ended. Only `completion.complete` says whether the work is done. */
export interface PromptResult {
  requestId: string;
  text: string;
  sessionPath: string;
  completion: Summary;
}

/** What every command that runs or lists retained work prints. */
export interface Summary {
  session: string;
  status: Status;
  /** True only with the status `complete`. */
  complete: boolean;
  /** How many changes led here. */
  revision: number;
  /** The latest final answer. */
  text: string;
  report?: DeliveryReport | null;
  assurance?: Assurance | null;
  /** Null until the work is complete. */
  grade?: Grade | null;
  /** What each rule made of the latest request that has been through the proof. */
  rules?: RuleReport[];
  /** What still waits for an approval. */
  approvals?: Approval[];
  /** Changed lines that no check notices. */
  unnoticed?: Place[];
  receipt?: string | null;
  requests: Request[];
  tasks: Task[];
  blocker?: Blocker | null;
  /** Up to 100 files that differ from those which were verified. It is found when asked for, and never stored. */
  changedSince?: string[];
  usage: Usage;
  isolation?: Isolation | null;
}

export type Status = "running" | "complete" | "failed" | "blocked" | "paused" | "cancelled" | "interrupted" | "idle";

/** The executor's account of its work. It is a claim, never evidence. */
export interface DeliveryReport {
  functionality: ReportPart;
  diagnostics: ReportPart;
  cli: ReportPart;
  gui: ReportPart;
  documentation: ReportPart;
  tests: ReportPart;
  delivery: ReportPart;
}

export interface ReportPart {
  status: PartStatus;
  explanation: string;
  evidence?: string[];
}

export type PartStatus = "done" | "not_applicable" | "blocked";

export type Assurance = "reviewed" | "checked";

export type Grade = "untested" | "tested" | "checked";

export interface RuleReport {
  rule: Rule;
  outcome: RuleOutcome;
  /** What was seen, or why the rule was not applied. The executor may read it. */
  detail: string;
}

export type Rule = "checks" | "findings" | "copiedAnswers" | "reach" | "census" | "originals" | "hiddenChecks" | "suppressions" | "shipped" | "negativeControl" | "exam" | "undoControl" | "newTests" | "unnoticedLines";

export type RuleOutcome = "notApplied" | "held" | "needsApproval" | "refused";

/** A change that plain code cannot tell from a regression, so that somebody must decide. */
export interface Approval {
  /** The test's name, or the path of a deleted file. `--may-change` takes it as it is. */
  test: string;
  diff: string;
}

/** A line of the work. */
export interface Place {
  path: string;
  /** Counts from 1. */
  line: number;
}

export interface Request {
  id: RequestId;
  prompt: string;
  workspace: string;
  mode: Mode;
  status: RequestStatus;
  /** It was closed before a later request came, so it no longer decides the session's status. */
  archived: boolean;
  orders: Orders;
  /** Absent until intake's plan is accepted. */
  frozen?: Frozen | null;
  /** What the operator has supplied since. */
  answers: string[];
  /** The checks on the latest final answer. */
  proof?: Proof | null;
  struck: Strike[];
  assurance?: Assurance | null;
  grade?: Grade | null;
  /** The changes to earlier tests that the review approved. */
  approved?: Approved[];
}

export type RequestId = string;

export type Mode = "pursuit" | "turn";

export type RequestStatus = "open" | "paused" | "cancelled" | "done";

/** What the operator lays down with a request. */
export interface Orders {
  checks?: string[];
  hiddenChecks?: string[];
  /** It stays out of the executor's reach in later invocations too. */
  hiddenDir?: string | null;
  /** The snapshot of `--hidden-dir`, in the session's store. */
  hiddenFiles?: Digest | null;
  mayEdit?: string[];
  /** Earlier tests that the work may change or remove. */
  mayChange?: string[];
  protect?: string[];
  knownFailing?: string[];
  /** `--exam` or `--no-exam`; without either, intake decides. */
  exam?: boolean | null;
  /** The tasks of a written contract. With them there is no intake. */
  tasks?: PlannedTask[] | null;
  /** The least grade that the work may be accepted with. */
  require?: Requirement | null;
  /** The checks alone decide. */
  noReview?: boolean;
  /** A passed exam is added to the project's tests. */
  keepExam?: boolean;
  /** Under `jeden prove` the work is there already, and this is what came before it. */
  base?: Base | null;
  /** Present if the request is an item of a backlog. */
  item?: ItemTerms | null;
}

export type Digest = string;

export interface PlannedTask {
  text: string;
  kind?: TaskKind;
  criteria?: PlannedCriterion[];
}

export type TaskKind = "work" | "answer";

export interface PlannedCriterion2 {
  text: string;
  check?: Check | null;
}

export type PlannedCriterion = string | PlannedCriterion2;

/** A shell command that must exit 0. */
export interface Check1 {
  command: string;
}

/** A file that must exist, and hold a text if one is given. */
export interface Check2 {
  file: string;
  contains?: string | null;
}

/** A path that must not exist. */
export interface Check3 {
  absent: string;
}

export type Check = Check1 | Check2 | Check3;

/** The commit that a change starts from. */
export interface Base {
  commit: string;
  /** Its files, with the working tree's ignored ones, in the session's store. */
  snapshot: Digest;
  /** The folders outside the workspace in which the change touches a file. */
  touched_outside?: string[];
  /** What of the change the snapshot has too, so that it is not judged. */
  exceptions?: string[];
}

/** An item may take several sessions, each on a later tip of its branch. This is what one of them starts with. */
export interface ItemTerms {
  name?: string;
  branch?: string;
  /** The commit that the work is proved on. */
  tip?: string;
  /** Somebody other than the operator wrote the request, so no model that reads it may make an exception. */
  isForeign?: boolean;
  /** What the operator has supplied so far. */
  answers?: string[];
  /** The terms that an earlier session froze. */
  frozen?: Terms | null;
  /** The review that accepted this very change on an earlier tip. */
  review?: EarlierReview | null;
}

export interface Terms {
  /** Every check of the request, the exam's command among them. */
  checks?: FrozenCheck[];
  /** The snapshot that is laid over the view of a hidden check. */
  hiddenFiles?: Digest | null;
  exam?: Exam | null;
  protect?: string[];
  /** The operator's exceptions. */
  allowed?: Allowances;
  /** Intake's exceptions, which `protect` beats. */
  proposed?: Allowances;
}

export interface FrozenCheck {
  id: CheckId;
  origin: CheckOrigin;
  check: Check;
  /** A model wrote the command, so a failure anywhere in a pipe fails it. */
  pipefail?: boolean;
}

export type CheckId = string;

/** `--check` */
export interface CheckOriginOperator {
  by: "operator";
}

/** The check of a criterion; `index` counts from 1. */
export interface CheckOriginCriterion {
  by: "criterion";
  task: TaskId;
  index: number;
}

/** `--hidden-check` */
export interface CheckOriginHidden {
  by: "hidden";
}

export interface CheckOriginExam {
  by: "exam";
}

export type CheckOrigin = CheckOriginOperator | CheckOriginCriterion | CheckOriginHidden | CheckOriginExam;

export type TaskId = string;

/** Hidden tests, written from the request before any work. This is also the exam stage's answer. */
export interface Exam {
  /** New files only, laid over a scratch view. */
  files: ExamFile[];
  command: string;
  /** The names that the exam assumes. The executor is told nothing else about it. */
  interface?: string[];
  /** Visible tests that contradict the request. */
  conflicts?: string[];
}

export interface ExamFile {
  path: string;
  content: string;
}

export interface Allowances {
  mayEdit?: string[];
  knownFailing?: string[];
  /** Only the operator gives these. */
  mayChange?: string[];
}

export interface EarlierReview {
  session: string;
  struck: Strike[];
  approved: Approved[];
}

/** An exam test that the review found the request not to support. */
export interface Strike {
  /** A unique suffix of the test's name. */
  test: string;
  explanation?: string;
}

/** A review's word that the request calls for a change to an earlier test. */
export interface Approved {
  /** A unique suffix of the test's name. */
  test: string;
  explanation?: string;
}

export interface Frozen {
  terms: Terms;
  baseline: Baseline;
  /** Relaxations from before the work, such as a dropped exam. */
  exceptions?: string[];
}

/** The workspace and its checks before any work. */
export interface Baseline {
  /** The snapshot in the session's store. */
  snapshot: Digest;
  runs: CheckRun[];
  /** A stamp of each dependency folder, which no snapshot holds. */
  dependencies?: Record<string, Digest>;
  /** The tests and fixtures that lie outside the workspace, by their path from it. */
  outside?: Record<string, Digest>;
}

/** One run of one check. */
export interface CheckRun {
  check: CheckId;
  /** What the run itself said, before any proof rule. */
  succeeded: boolean;
  exitCode?: number | null;
  durationMs: number;
  /** The head and tail of what it printed. */
  output: string;
  /** `None` when no known test runner reported. */
  census?: Census | null;
  /** Each report that the run wrote and the census could not read, and why. */
  unread?: string[];
  /** Which tool replayed a cached result instead of running, if the output shows that one did. */
  replayed?: string | null;
  /** It is a run on the base that an earlier proof made. */
  remembered?: boolean;
}

/** The tests of one run, as its runners reported them. */
export interface Census {
  runners?: Runner[];
  /** How many tests passed or failed. */
  ran?: number;
  /** How many of those failed. */
  failures?: number;
  /** How many were skipped or expected to fail. */
  skips?: number;
  /** The names that were printed, which may be fewer than the counts. */
  passed?: string[];
  failed?: string[];
  /** Those of `failed` that ended in an uncaught error, a signal or a timeout rather than a failed assertion. */
  crashed?: string[];
  /** Those of `passed` that skipped a subtest. */
  partlySkipped?: string[];
  /** Files and suites whose tests could not be loaded or run to the end. */
  unloaded?: string[];
}

export type Runner = "pytest" | "unittest" | "cargo" | "nextest" | "node" | "jest" | "vitest" | "mocha" | "go" | "ava" | "tap" | "maven" | "minitest" | "rspec" | "ctest" | "gtest" | "bats" | "junit";

/** Every check of one request, on one tree. */
export interface Proof {
  tree: Digest;
  /** A check that is missing here did not run, because an earlier one failed. */
  results: CheckResult[];
  /** Faults in the diff that belong to no check. */
  refusals: Refusal[];
  /** What the review is asked to look at, such as changed expectations. */
  findings: string[];
  /** Each place where a proof rule was relaxed, for the summary and the receipt. */
  exceptions: string[];
  /** The pinned files that changed, appeared or vanished. */
  changedPins?: string[];
  /** Every rule, in the order in which they ran. */
  rules?: RuleReport[];
  /** What still waits for an approval. */
  approvals?: Approval[];
  /** Tests that the work made pass, though the exam says that they contradict the request. */
  disputed?: string[];
  /** Where each hunk begins that can be undone with every check still passing. */
  unnoticed?: Place[];
}

/** A check on a final answer, after every proof rule. */
export interface CheckResult {
  run: CheckRun;
  /** Why the check does not hold; `None` when it does. */
  refusal?: Refusal | null;
  /** It failed at the baseline, passes now, and does not rest only on tests that the executor wrote. */
  turnedGreen: boolean;
}

export interface Refusal {
  /** One or two sentences that name the files or tests concerned. The executor may read it. */
  cause: string;
  /** The arguments of `jeden todo amend` that would lift it, if any would. */
  liftedBy?: string[];
  /** The line at fault, if one is. */
  place?: Place | null;
}

export interface Task {
  id: TaskId;
  requestId: RequestId;
  text: string;
  kind: TaskKind;
  status: TaskStatus;
  /** The review's or the operator's reason for the status. */
  explanation: string;
  criteria: Criterion[];
}

export type TaskStatus = "pending" | "in_progress" | "verification_requested" | "done" | "blocked" | "paused" | "cancelled";

/** What the controller made of the review's word on a criterion. */
export interface Criterion {
  /** Counts from 1. */
  index: number;
  text: string;
  check?: Check | null;
  /** Null until it is reviewed. */
  satisfied?: boolean | null;
  explanation: string;
  /** The cited observations that count. */
  evidence: Evidence[];
}

export interface Evidence {
  id: ObservationId;
  /** What was observed, such as `the diff`. */
  subject: string;
}

export type ObservationId = string;

/** Why work stays open. */
export interface Blocker {
  /** What was going on: a stage, `checks`, `operator`, and so on. */
  operation: string;
  /** The last real cause. */
  message: string;
  /** Flags such as `--allow-write` whose absence refused a tool. */
  missingGrants?: string[];
  /** The arguments of `jeden todo` that would lift it. */
  liftedBy?: string[];
  /** What kind of fault it is, where `operation` does not tell. */
  kind?: BlockerKind | null;
}

export type BlockerKind = "workspaceMoved" | "modelUnavailable";

/** What a session's model calls have used. */
export interface Usage {
  calls: number;
  inputTokens?: number;
  outputTokens?: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  totalTokens: number;
  /** US dollars, where a price is known. */
  cost?: number | null;
  /** How many calls `cost` leaves out, for want of a price. */
  unpricedCalls?: number;
  models: string[];
}

/** Where a session works so that the user's checkout stays as it is. */
export interface Isolation {
  /** The workspace that the operator named. */
  origin: string;
  worktree: string;
  branch: string;
  /** The commit that the worktree was made from. Jeden 0.1.0 did not record it. */
  start?: string | null;
}

/** What a request is held to. */
export interface PursueParams {
  sessionId: string;
  objective: string;
  requestId?: string | null;
  /** Shell commands that must exit 0. */
  checks?: string[];
  hiddenChecks?: string[];
  hiddenDir?: string | null;
  mayEdit?: string[];
  mayChange?: string[];
  protect?: string[];
  knownFailing?: string[];
  exam?: boolean | null;
  /** Has an exam written, and adds it to the project's tests once it passes. */
  keepExam?: boolean | null;
  /** The least grade that the work may be accepted with. */
  require?: Requirement | null;
}

export interface RequestParams {
  sessionId: string;
  requestId?: string | null;
}

export interface Aborted {
  aborted: boolean;
}

export interface SessionParams {
  sessionId: string;
}

export interface Activity {
  activeRequestIds: string[];
}

export interface Disposed {
  disposed: boolean;
}

export interface Retained {
  sessionId: string;
  completion: Summary;
}

export interface AddParams {
  sessionId: string;
  prompt: string;
}

export interface ControlParams {
  sessionId: string;
  /** A task such as `t1`, or a whole request such as `r1`. */
  taskId: Target;
  action: Control;
  reason: string;
  /** The revision that the operator was looking at; any other is refused. */
  revision: number;
}

export type Target = RequestId | TaskId;

export type Control = "pause" | "resume" | "cancel";

/** Gives blocked work what only the operator can give. */
export interface AnswerParams {
  sessionId: string;
  text: string;
  taskId?: Target | null;
  revision?: number | null;
}

export interface PermissionResponse {
  token: string;
  approved: boolean;
}

export interface Accepted {
  accepted: boolean;
}

export interface InputResponse {
  token: string;
  answer: string;
}

/** The operator's own wording, as configured. */
export interface ContractsReport {
  communication?: string;
  functionality?: string;
  communicationSource: Source;
  communicationDefault: string;
  functionalitySource: Source;
  functionalityDefault: string;
  taskContract: TaskContract;
  /** The file that edits go to. */
  path: string;
}

export type Source = "default" | "operator" | "disabled";

/** Built in and read-only. */
export interface TaskContract {
  version: number;
  language: Language;
  /** The compact form, which goes into the system prompt. */
  instructions: string;
  /** The parts of the delivery report. */
  requirements: Requirement2[];
}

export type Language = "en" | "pl";

export interface Requirement2 {
  id: string;
  title: string;
  description: string;
}

/** An empty text brings the default back. */
export interface ContractChange {
  communication: string;
  functionality: string;
}

export interface CommunicationReport {
  mode?: CommunicationMode;
  toolCalls?: Visibility;
  toolResults?: Visibility;
  reasoning?: Visibility;
  code?: Visibility;
  effective: Effective;
  /** The file that edits go to. */
  path: string;
}

export type CommunicationMode = "normal" | "debug" | "quiet";

export type Visibility = "show" | "hide" | "auto";

/** What is shown once the overrides are applied to the mode. */
export interface Effective {
  /** Stages, checks and interim messages. */
  progress: boolean;
  toolNames: boolean;
  /** Each call with its input. */
  toolCalls: boolean;
  toolResults: boolean;
  reasoning: boolean;
  code: boolean;
}

/** What is left out stays as it is. */
export interface CommunicationChange {
  mode?: string | null;
  toolCalls?: string | null;
  toolResults?: string | null;
  reasoning?: string | null;
  code?: string | null;
}

export interface WorkspaceReport {
  status: WorkspaceStatus;
  workspace?: string | null;
  sessions: SessionCounts;
}

export type WorkspaceStatus = "adopted" | "not_adopted" | "discovered" | "unchanged";

export interface SessionCounts {
  /** Sessions recorded in this workspace. */
  accepted: number;
  /** Sessions whose state cannot be read, so that their workspace is unknown. */
  rejected: number;
}

export interface DiscoverParams {
  path?: string | null;
}

export interface AdoptParams {
  path: string;
}

/** What a request is held to. */
export interface ProofOptions {
  /** Shell commands that must exit 0. */
  checks?: string[];
  hiddenChecks?: string[];
  hiddenDir?: string | null;
  mayEdit?: string[];
  mayChange?: string[];
  protect?: string[];
  knownFailing?: string[];
  exam?: boolean | null;
  /** Has an exam written, and adds it to the project's tests once it passes. */
  keepExam?: boolean | null;
  /** The least grade that the work may be accepted with. */
  require?: Requirement | null;
}

/** The first line that the server writes. */
export interface Greeting {
  type: string;
  protocol: string;
  version: number;
  capabilities: Capabilities;
}

export interface NotificationSessionEvent {
  method: "session/event";
  params: SessionEvent;
}

export interface NotificationSessionRequestPermission {
  method: "session/request_permission";
  params: PermissionRequest;
}

export interface NotificationSessionRequestInput {
  method: "session/request_input";
  params: InputRequest;
}

export type Notification = NotificationSessionEvent | NotificationSessionRequestPermission | NotificationSessionRequestInput;

/** A stage's conversation begins or goes on. */
export interface SessionEventStage {
  sessionId: string;
  requestId: string;
  kind: "stage";
  stage: Stage;
}

/** What the controller is doing or has found. */
export interface SessionEventStatus {
  sessionId: string;
  requestId: string;
  kind: "status";
  message: string;
}

export interface SessionEventWarning {
  sessionId: string;
  requestId: string;
  kind: "warning";
  message: string;
}

/** A piece of the executor's text, which nothing has verified yet. */
export interface SessionEventTextDelta {
  sessionId: string;
  requestId: string;
  kind: "textDelta";
  text: string;
}

export interface SessionEventReasoningDelta {
  sessionId: string;
  requestId: string;
  kind: "reasoningDelta";
  text: string;
}

export interface SessionEventAssistantMessage {
  sessionId: string;
  requestId: string;
  kind: "assistantMessage";
  text: string;
}

/** The executor has been given these words, which the operator said while it worked. */
export interface SessionEventInterjection {
  sessionId: string;
  requestId: string;
  kind: "interjection";
  text: string;
}

export interface SessionEventToolCall {
  sessionId: string;
  requestId: string;
  kind: "toolCall";
  id: string;
  tool: string;
  input: unknown;
}

export interface SessionEventToolResult {
  sessionId: string;
  requestId: string;
  kind: "toolResult";
  id: string;
  tool: string;
  result: ToolOutcome;
}

/** Retained work changed. */
export interface SessionEventCompletion {
  sessionId: string;
  requestId: string;
  kind: "completion";
  state: Summary;
}

/** The run is over. Only `completion.complete` says whether the work is done. */
export interface SessionEventResult {
  sessionId: string;
  requestId: string;
  kind: "result";
  text: string;
  completion: Summary;
}

/** The run could not start, or the endpoint or the machine failed. */
export interface SessionEventError {
  sessionId: string;
  requestId: string;
  kind: "error";
  message: string;
}

export type SessionEvent = SessionEventStage | SessionEventStatus | SessionEventWarning | SessionEventTextDelta | SessionEventReasoningDelta | SessionEventAssistantMessage | SessionEventInterjection | SessionEventToolCall | SessionEventToolResult | SessionEventCompletion | SessionEventResult | SessionEventError;

/** A stage's conversation begins or goes on. */
export interface EventStage {
  kind: "stage";
  stage: Stage;
}

/** What the controller is doing or has found. */
export interface EventStatus {
  kind: "status";
  message: string;
}

export interface EventWarning {
  kind: "warning";
  message: string;
}

/** A piece of the executor's text, which nothing has verified yet. */
export interface EventTextDelta {
  kind: "textDelta";
  text: string;
}

export interface EventReasoningDelta {
  kind: "reasoningDelta";
  text: string;
}

export interface EventAssistantMessage {
  kind: "assistantMessage";
  text: string;
}

/** The executor has been given these words, which the operator said while it worked. */
export interface EventInterjection {
  kind: "interjection";
  text: string;
}

export interface EventToolCall {
  kind: "toolCall";
  id: string;
  tool: string;
  input: unknown;
}

export interface EventToolResult {
  kind: "toolResult";
  id: string;
  tool: string;
  result: ToolOutcome;
}

/** Retained work changed. */
export interface EventCompletion {
  kind: "completion";
  state: Summary;
}

export type Event = EventStage | EventStatus | EventWarning | EventTextDelta | EventReasoningDelta | EventAssistantMessage | EventInterjection | EventToolCall | EventToolResult | EventCompletion;

export type Stage = "intake" | "exam" | "execution" | "review" | "compaction" | "ask";

export interface ToolOutcome {
  status: ToolStatus;
  /** What the model is told. */
  text: string;
  /** What a read opened, relative to the workspace. A search or a listing opens its folder, not its matches. */
  places?: string[];
  /** The files whose content the conversation now knows; a later write is guarded by these digests. */
  seen?: SeenFile[];
  /** A unified diff of what a write changed, for people. */
  diff?: string | null;
  images?: Image[];
  /** The flag that would have let a refused call run, such as `--allow-write`. */
  missingGrant?: string | null;
}

export type ToolStatus = "ok" | "failed" | "refused" | "interrupted";

export interface SeenFile {
  path: string;
  sha256: Digest;
}

export interface Image {
  mediaType: string;
  base64: string;
}

/** The run is over. Only `completion.complete` says whether the work is done. */
export interface EndingResult {
  kind: "result";
  text: string;
  completion: Summary;
}

/** The run could not start, or the endpoint or the machine failed. */
export interface EndingError {
  kind: "error";
  message: string;
}

export type Ending = EndingResult | EndingError;

/** A call that lacks its grant waits for `session/permission_response`. */
export interface PermissionRequest {
  token: string;
  sessionId: string;
  requestId: string;
  tool: string;
  /** What would happen: the diff of a write, the line of a command, else the input. */
  detail: string;
}

/** A question waits for `session/input_response`. */
export interface InputRequest {
  token: string;
  sessionId: string;
  requestId: string;
  question: string;
  options: string[];
}

export interface Fault {
  code: FaultCode;
  message: string;
}

export type FaultCode = "malformed_frame" | "malformed_json" | "method_not_found" | "invalid_params" | "unknown_session" | "session_error" | "prompt_failed" | "completion_error" | "config_error" | "workspace_error" | "access_denied" | "deadline_exceeded";
