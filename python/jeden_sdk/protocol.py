"""Generated from contracts/schemas/rpc.schema.json by `npm run schemas`. Do not edit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict, overload


class NoParams(TypedDict):
    pass


class Initialized(TypedDict):
    protocol: str
    capabilities: Capabilities


class Capabilities(TypedDict):
    protocolVersion: int
    prompt: bool
    abort: bool
    resume: bool
    eventSubscription: bool
    elicitation: bool
    approval: bool
    transports: list[str]


class ShuttingDown(TypedDict):
    shuttingDown: bool


class SessionOptions(TypedDict):
    """What holds for each run of a session. The fields may also be sent inside `options`."""

    cwd: NotRequired[str | None]
    model: NotRequired[str | None]
    reviewModel: NotRequired[str | None]
    effort: NotRequired[Effort | None]
    maxTokens: NotRequired[int | None]
    maxSteps: NotRequired[int | None]
    maxRounds: NotRequired[int | None]
    maxCost: NotRequired[float | None]
    timeoutMs: NotRequired[int | None]
    allowWrite: NotRequired[bool | None]
    allowCommand: NotRequired[bool | None]
    noNetwork: NotRequired[bool | None]
    autoApprove: NotRequired[bool | None]
    allowHosts: NotRequired[list[str] | None]
    writable: NotRequired[list[str] | None]
    requireSandbox: NotRequired[bool | None]
    executor: NotRequired[str | None]
    waitForQuotaMs: NotRequired[int | None]


Effort: TypeAlias = 'Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]'


class Opened(TypedDict):
    sessionId: str
    sessionPath: str


class OpenParams(TypedDict):
    """What holds for each run of a session. The fields may also be sent inside `options`."""

    session: str
    cwd: NotRequired[str | None]
    model: NotRequired[str | None]
    reviewModel: NotRequired[str | None]
    effort: NotRequired[Effort | None]
    maxTokens: NotRequired[int | None]
    maxSteps: NotRequired[int | None]
    maxRounds: NotRequired[int | None]
    maxCost: NotRequired[float | None]
    timeoutMs: NotRequired[int | None]
    allowWrite: NotRequired[bool | None]
    allowCommand: NotRequired[bool | None]
    noNetwork: NotRequired[bool | None]
    autoApprove: NotRequired[bool | None]
    allowHosts: NotRequired[list[str] | None]
    writable: NotRequired[list[str] | None]
    requireSandbox: NotRequired[bool | None]
    executor: NotRequired[str | None]
    waitForQuotaMs: NotRequired[int | None]


class PromptParams(TypedDict):
    """What a request is held to."""

    sessionId: str
    prompt: str
    requestId: NotRequired[str | None]
    checks: NotRequired[list[str]]
    hiddenChecks: NotRequired[list[str]]
    hiddenDir: NotRequired[str | None]
    mayEdit: NotRequired[list[str]]
    mayChange: NotRequired[list[str]]
    protect: NotRequired[list[str]]
    knownFailing: NotRequired[list[str]]
    exam: NotRequired[bool | None]
    keepExam: NotRequired[bool | None]
    require: NotRequired[Requirement | None]


Requirement: TypeAlias = 'Literal["tested", "checked"] | Literal["reviewed"]'


class PromptResult(TypedDict):
    """How a run ended. Only `completion.complete` says whether the work is done."""

    requestId: str
    text: str
    sessionPath: str
    completion: Summary


class Summary(TypedDict):
    """What every command that runs or lists retained work prints."""

    session: str
    status: Status
    complete: bool
    revision: int
    text: str
    report: NotRequired[DeliveryReport | None]
    assurance: NotRequired[Assurance | None]
    grade: NotRequired[Grade | None]
    rules: NotRequired[list[RuleReport]]
    approvals: NotRequired[list[Approval]]
    unnoticed: NotRequired[list[Place]]
    receipt: NotRequired[str | None]
    requests: list[Request]
    tasks: list[Task]
    blocker: NotRequired[Blocker | None]
    changedSince: NotRequired[list[str]]
    usage: Usage
    isolation: NotRequired[Isolation | None]


Status: TypeAlias = 'Literal["running", "complete", "failed", "blocked", "paused", "cancelled", "interrupted"] | Literal["idle"]'


class DeliveryReport(TypedDict):
    """The executor's account of its work. It is a claim, never evidence."""

    functionality: ReportPart
    diagnostics: ReportPart
    cli: ReportPart
    gui: ReportPart
    documentation: ReportPart
    tests: ReportPart
    delivery: ReportPart


class ReportPart(TypedDict):
    status: PartStatus
    explanation: str
    evidence: NotRequired[list[str]]


PartStatus: TypeAlias = 'Literal["done", "not_applicable", "blocked"]'


Assurance: TypeAlias = 'Literal["reviewed"] | Literal["checked"]'


Grade: TypeAlias = 'Literal["untested"] | Literal["tested"] | Literal["checked"]'


class RuleReport(TypedDict):
    rule: Rule
    outcome: RuleOutcome
    detail: str


Rule: TypeAlias = 'Literal["checks", "findings", "copiedAnswers", "reach", "census", "originals", "hiddenChecks", "suppressions", "shipped", "negativeControl", "exam", "undoControl", "newTests", "unnoticedLines"]'


RuleOutcome: TypeAlias = 'Literal["notApplied", "held", "needsApproval", "refused"]'


class Approval(TypedDict):
    """A change that plain code cannot tell from a regression, so that somebody must decide."""

    test: str
    diff: str


class Place(TypedDict):
    """A line of the work."""

    path: str
    line: int


class Request(TypedDict):
    id: RequestId
    prompt: str
    workspace: str
    mode: Mode
    status: RequestStatus
    archived: bool
    orders: Orders
    frozen: NotRequired[Frozen | None]
    answers: list[str]
    proof: NotRequired[Proof | None]
    struck: list[Strike]
    assurance: NotRequired[Assurance | None]
    grade: NotRequired[Grade | None]
    approved: NotRequired[list[Approved]]


RequestId: TypeAlias = 'str'


Mode: TypeAlias = 'Literal["pursuit"] | Literal["turn"]'


RequestStatus: TypeAlias = 'Literal["open", "paused", "cancelled", "done"]'


class Orders(TypedDict):
    """What the operator lays down with a request."""

    checks: NotRequired[list[str]]
    hiddenChecks: NotRequired[list[str]]
    hiddenDir: NotRequired[str | None]
    hiddenFiles: NotRequired[Digest | None]
    mayEdit: NotRequired[list[str]]
    mayChange: NotRequired[list[str]]
    protect: NotRequired[list[str]]
    knownFailing: NotRequired[list[str]]
    exam: NotRequired[bool | None]
    tasks: NotRequired[list[PlannedTask] | None]
    require: NotRequired[Requirement | None]
    noReview: NotRequired[bool]
    keepExam: NotRequired[bool]
    base: NotRequired[Base | None]
    item: NotRequired[ItemTerms | None]


Digest: TypeAlias = 'str'


class PlannedTask(TypedDict):
    text: str
    kind: NotRequired[TaskKind]
    criteria: NotRequired[list[PlannedCriterion]]


TaskKind: TypeAlias = 'Literal["work", "answer"]'


class PlannedCriterion2(TypedDict):
    text: str
    check: NotRequired[Check | None]


PlannedCriterion: TypeAlias = 'str | PlannedCriterion2'


class Check1(TypedDict):
    """A shell command that must exit 0."""

    command: str


class Check2(TypedDict):
    """A file that must exist, and hold a text if one is given."""

    file: str
    contains: NotRequired[str | None]


class Check3(TypedDict):
    """A path that must not exist."""

    absent: str


Check: TypeAlias = 'Check1 | Check2 | Check3'


class Base(TypedDict):
    """The commit that a change starts from."""

    commit: str
    snapshot: Digest
    touched_outside: NotRequired[list[str]]
    exceptions: NotRequired[list[str]]


class ItemTerms(TypedDict):
    """An item may take several sessions, each on a later tip of its branch. This is what one of them starts with."""

    name: NotRequired[str]
    branch: NotRequired[str]
    tip: NotRequired[str]
    isForeign: NotRequired[bool]
    answers: NotRequired[list[str]]
    frozen: NotRequired[Terms | None]
    review: NotRequired[EarlierReview | None]


class Terms(TypedDict):
    checks: NotRequired[list[FrozenCheck]]
    hiddenFiles: NotRequired[Digest | None]
    exam: NotRequired[Exam | None]
    protect: NotRequired[list[str]]
    allowed: NotRequired[Allowances]
    proposed: NotRequired[Allowances]


class FrozenCheck(TypedDict):
    id: CheckId
    origin: CheckOrigin
    check: Check
    pipefail: NotRequired[bool]


CheckId: TypeAlias = 'str'


class CheckOriginOperator(TypedDict):
    """`--check`"""

    by: Literal["operator"]


class CheckOriginCriterion(TypedDict):
    """The check of a criterion; `index` counts from 1."""

    by: Literal["criterion"]
    task: TaskId
    index: int


class CheckOriginHidden(TypedDict):
    """`--hidden-check`"""

    by: Literal["hidden"]


class CheckOriginExam(TypedDict):
    by: Literal["exam"]


CheckOrigin: TypeAlias = 'CheckOriginOperator | CheckOriginCriterion | CheckOriginHidden | CheckOriginExam'


TaskId: TypeAlias = 'str'


class Exam(TypedDict):
    """Hidden tests, written from the request before any work. This is also the exam stage's answer."""

    files: list[ExamFile]
    command: str
    interface: NotRequired[list[str]]
    conflicts: NotRequired[list[str]]


class ExamFile(TypedDict):
    path: str
    content: str


class Allowances(TypedDict):
    mayEdit: NotRequired[list[str]]
    knownFailing: NotRequired[list[str]]
    mayChange: NotRequired[list[str]]


class EarlierReview(TypedDict):
    session: str
    struck: list[Strike]
    approved: list[Approved]


class Strike(TypedDict):
    """An exam test that the review found the request not to support."""

    test: str
    explanation: NotRequired[str]


class Approved(TypedDict):
    """A review's word that the request calls for a change to an earlier test."""

    test: str
    explanation: NotRequired[str]


class Frozen(TypedDict):
    terms: Terms
    baseline: Baseline
    exceptions: NotRequired[list[str]]


class Baseline(TypedDict):
    """The workspace and its checks before any work."""

    snapshot: Digest
    runs: list[CheckRun]
    dependencies: NotRequired[dict[str, Digest]]
    outside: NotRequired[dict[str, Digest]]


class CheckRun(TypedDict):
    """One run of one check."""

    check: CheckId
    succeeded: bool
    exitCode: NotRequired[int | None]
    durationMs: int
    output: str
    census: NotRequired[Census | None]
    unread: NotRequired[list[str]]
    replayed: NotRequired[str | None]
    remembered: NotRequired[bool]


class Census(TypedDict):
    """The tests of one run, as its runners reported them."""

    runners: NotRequired[list[Runner]]
    ran: NotRequired[int]
    failures: NotRequired[int]
    skips: NotRequired[int]
    passed: NotRequired[list[str]]
    failed: NotRequired[list[str]]
    crashed: NotRequired[list[str]]
    partlySkipped: NotRequired[list[str]]
    unloaded: NotRequired[list[str]]


Runner: TypeAlias = 'Literal["pytest", "unittest", "cargo", "nextest", "node", "jest", "vitest", "mocha", "go", "ava", "tap", "maven", "minitest", "rspec", "ctest", "gtest", "bats"] | Literal["junit"]'


class Proof(TypedDict):
    """Every check of one request, on one tree."""

    tree: Digest
    results: list[CheckResult]
    refusals: list[Refusal]
    findings: list[str]
    exceptions: list[str]
    changedPins: NotRequired[list[str]]
    rules: NotRequired[list[RuleReport]]
    approvals: NotRequired[list[Approval]]
    disputed: NotRequired[list[str]]
    unnoticed: NotRequired[list[Place]]


class CheckResult(TypedDict):
    """A check on a final answer, after every proof rule."""

    run: CheckRun
    refusal: NotRequired[Refusal | None]
    turnedGreen: bool


class Refusal(TypedDict):
    cause: str
    liftedBy: NotRequired[list[str]]
    place: NotRequired[Place | None]


class Task(TypedDict):
    id: TaskId
    requestId: RequestId
    text: str
    kind: TaskKind
    status: TaskStatus
    explanation: str
    criteria: list[Criterion]


TaskStatus: TypeAlias = 'Literal["pending", "in_progress", "verification_requested", "done", "blocked", "paused", "cancelled"]'


class Criterion(TypedDict):
    """What the controller made of the review's word on a criterion."""

    index: int
    text: str
    check: NotRequired[Check | None]
    satisfied: NotRequired[bool | None]
    explanation: str
    evidence: list[Evidence]


class Evidence(TypedDict):
    id: ObservationId
    subject: str


ObservationId: TypeAlias = 'str'


class Blocker(TypedDict):
    """Why work stays open."""

    operation: str
    message: str
    missingGrants: NotRequired[list[str]]
    liftedBy: NotRequired[list[str]]
    kind: NotRequired[BlockerKind | None]


BlockerKind: TypeAlias = 'Literal["workspaceMoved", "modelUnavailable"]'


class Usage(TypedDict):
    """What a session's model calls have used."""

    calls: int
    inputTokens: NotRequired[int]
    outputTokens: NotRequired[int]
    cacheReadTokens: NotRequired[int]
    cacheWriteTokens: NotRequired[int]
    totalTokens: int
    cost: NotRequired[float | None]
    unpricedCalls: NotRequired[int]
    models: list[str]


class Isolation(TypedDict):
    """Where a session works so that the user's checkout stays as it is."""

    origin: str
    worktree: str
    branch: str
    start: NotRequired[str | None]


class PursueParams(TypedDict):
    """What a request is held to."""

    sessionId: str
    objective: str
    requestId: NotRequired[str | None]
    checks: NotRequired[list[str]]
    hiddenChecks: NotRequired[list[str]]
    hiddenDir: NotRequired[str | None]
    mayEdit: NotRequired[list[str]]
    mayChange: NotRequired[list[str]]
    protect: NotRequired[list[str]]
    knownFailing: NotRequired[list[str]]
    exam: NotRequired[bool | None]
    keepExam: NotRequired[bool | None]
    require: NotRequired[Requirement | None]


class RequestParams(TypedDict):
    sessionId: str
    requestId: NotRequired[str | None]


class Aborted(TypedDict):
    aborted: bool


class SessionParams(TypedDict):
    sessionId: str


class Activity(TypedDict):
    activeRequestIds: list[str]


class Disposed(TypedDict):
    disposed: bool


class Retained(TypedDict):
    sessionId: str
    completion: Summary


class AddParams(TypedDict):
    sessionId: str
    prompt: str


class ControlParams(TypedDict):
    sessionId: str
    taskId: Target
    action: Control
    reason: str
    revision: int


Target: TypeAlias = 'RequestId | TaskId'


Control: TypeAlias = 'Literal["pause", "resume", "cancel"]'


class AnswerParams(TypedDict):
    """Gives blocked work what only the operator can give."""

    sessionId: str
    text: str
    taskId: NotRequired[Target | None]
    revision: NotRequired[int | None]


class PermissionResponse(TypedDict):
    token: str
    approved: bool


class Accepted(TypedDict):
    accepted: bool


class InputResponse(TypedDict):
    token: str
    answer: str


class ContractsReport(TypedDict):
    """The operator's own wording, as configured."""

    communication: NotRequired[str]
    functionality: NotRequired[str]
    communicationSource: Source
    communicationDefault: str
    functionalitySource: Source
    functionalityDefault: str
    taskContract: TaskContract
    path: str


Source: TypeAlias = 'Literal["default", "operator", "disabled"]'


class TaskContract(TypedDict):
    """Built in and read-only."""

    version: int
    language: Language
    instructions: str
    requirements: list[Requirement2]


Language: TypeAlias = 'Literal["en", "pl"]'


class Requirement2(TypedDict):
    id: str
    title: str
    description: str


class ContractChange(TypedDict):
    """An empty text brings the default back."""

    communication: str
    functionality: str


class CommunicationReport(TypedDict):
    mode: NotRequired[CommunicationMode]
    toolCalls: NotRequired[Visibility]
    toolResults: NotRequired[Visibility]
    reasoning: NotRequired[Visibility]
    code: NotRequired[Visibility]
    effective: Effective
    path: str


CommunicationMode: TypeAlias = 'Literal["normal", "debug", "quiet"]'


Visibility: TypeAlias = 'Literal["show", "hide"] | Literal["auto"]'


class Effective(TypedDict):
    """What is shown once the overrides are applied to the mode."""

    progress: bool
    toolNames: bool
    toolCalls: bool
    toolResults: bool
    reasoning: bool
    code: bool


class CommunicationChange(TypedDict):
    """What is left out stays as it is."""

    mode: NotRequired[str | None]
    toolCalls: NotRequired[str | None]
    toolResults: NotRequired[str | None]
    reasoning: NotRequired[str | None]
    code: NotRequired[str | None]


class WorkspaceReport(TypedDict):
    status: WorkspaceStatus
    workspace: NotRequired[str | None]
    sessions: SessionCounts


WorkspaceStatus: TypeAlias = 'Literal["adopted", "not_adopted"] | Literal["discovered"] | Literal["unchanged"]'


class SessionCounts(TypedDict):
    accepted: int
    rejected: int


class DiscoverParams(TypedDict):
    path: NotRequired[str | None]


class AdoptParams(TypedDict):
    path: str


class ProofOptions(TypedDict):
    """What a request is held to."""

    checks: NotRequired[list[str]]
    hiddenChecks: NotRequired[list[str]]
    hiddenDir: NotRequired[str | None]
    mayEdit: NotRequired[list[str]]
    mayChange: NotRequired[list[str]]
    protect: NotRequired[list[str]]
    knownFailing: NotRequired[list[str]]
    exam: NotRequired[bool | None]
    keepExam: NotRequired[bool | None]
    require: NotRequired[Requirement | None]


class Greeting(TypedDict):
    """The first line that the server writes."""

    type: str
    protocol: str
    version: int
    capabilities: Capabilities


class NotificationSessionEvent(TypedDict):
    method: Literal["session/event"]
    params: SessionEvent


class NotificationSessionRequestPermission(TypedDict):
    method: Literal["session/request_permission"]
    params: PermissionRequest


class NotificationSessionRequestInput(TypedDict):
    method: Literal["session/request_input"]
    params: InputRequest


Notification: TypeAlias = 'NotificationSessionEvent | NotificationSessionRequestPermission | NotificationSessionRequestInput'


class SessionEventStage(TypedDict):
    """A stage's conversation begins or goes on."""

    sessionId: str
    requestId: str
    kind: Literal["stage"]
    stage: Stage


class SessionEventStatus(TypedDict):
    """What the controller is doing or has found."""

    sessionId: str
    requestId: str
    kind: Literal["status"]
    message: str


class SessionEventWarning(TypedDict):
    sessionId: str
    requestId: str
    kind: Literal["warning"]
    message: str


class SessionEventTextDelta(TypedDict):
    """A piece of the executor's text, which nothing has verified yet."""

    sessionId: str
    requestId: str
    kind: Literal["textDelta"]
    text: str


class SessionEventReasoningDelta(TypedDict):
    sessionId: str
    requestId: str
    kind: Literal["reasoningDelta"]
    text: str


class SessionEventAssistantMessage(TypedDict):
    sessionId: str
    requestId: str
    kind: Literal["assistantMessage"]
    text: str


class SessionEventInterjection(TypedDict):
    """The executor has been given these words, which the operator said while it worked."""

    sessionId: str
    requestId: str
    kind: Literal["interjection"]
    text: str


class SessionEventToolCall(TypedDict):
    sessionId: str
    requestId: str
    kind: Literal["toolCall"]
    id: str
    tool: str
    input: Any


class SessionEventToolResult(TypedDict):
    sessionId: str
    requestId: str
    kind: Literal["toolResult"]
    id: str
    tool: str
    result: ToolOutcome


class SessionEventCompletion(TypedDict):
    """Retained work changed."""

    sessionId: str
    requestId: str
    kind: Literal["completion"]
    state: Summary


class SessionEventResult(TypedDict):
    """The run is over. Only `completion.complete` says whether the work is done."""

    sessionId: str
    requestId: str
    kind: Literal["result"]
    text: str
    completion: Summary


class SessionEventError(TypedDict):
    """The run could not start, or the endpoint or the machine failed."""

    sessionId: str
    requestId: str
    kind: Literal["error"]
    message: str


SessionEvent: TypeAlias = 'SessionEventStage | SessionEventStatus | SessionEventWarning | SessionEventTextDelta | SessionEventReasoningDelta | SessionEventAssistantMessage | SessionEventInterjection | SessionEventToolCall | SessionEventToolResult | SessionEventCompletion | SessionEventResult | SessionEventError'


class EventStage(TypedDict):
    """A stage's conversation begins or goes on."""

    kind: Literal["stage"]
    stage: Stage


class EventStatus(TypedDict):
    """What the controller is doing or has found."""

    kind: Literal["status"]
    message: str


class EventWarning(TypedDict):
    kind: Literal["warning"]
    message: str


class EventTextDelta(TypedDict):
    """A piece of the executor's text, which nothing has verified yet."""

    kind: Literal["textDelta"]
    text: str


class EventReasoningDelta(TypedDict):
    kind: Literal["reasoningDelta"]
    text: str


class EventAssistantMessage(TypedDict):
    kind: Literal["assistantMessage"]
    text: str


class EventInterjection(TypedDict):
    """The executor has been given these words, which the operator said while it worked."""

    kind: Literal["interjection"]
    text: str


class EventToolCall(TypedDict):
    kind: Literal["toolCall"]
    id: str
    tool: str
    input: Any


class EventToolResult(TypedDict):
    kind: Literal["toolResult"]
    id: str
    tool: str
    result: ToolOutcome


class EventCompletion(TypedDict):
    """Retained work changed."""

    kind: Literal["completion"]
    state: Summary


Event: TypeAlias = 'EventStage | EventStatus | EventWarning | EventTextDelta | EventReasoningDelta | EventAssistantMessage | EventInterjection | EventToolCall | EventToolResult | EventCompletion'


Stage: TypeAlias = 'Literal["intake", "exam", "execution", "review", "compaction", "ask"]'


class ToolOutcome(TypedDict):
    status: ToolStatus
    text: str
    places: NotRequired[list[str]]
    seen: NotRequired[list[SeenFile]]
    diff: NotRequired[str | None]
    images: NotRequired[list[Image]]
    missingGrant: NotRequired[str | None]


ToolStatus: TypeAlias = 'Literal["ok"] | Literal["failed"] | Literal["refused"] | Literal["interrupted"]'


class SeenFile(TypedDict):
    path: str
    sha256: Digest


class Image(TypedDict):
    mediaType: str
    base64: str


class EndingResult(TypedDict):
    """The run is over. Only `completion.complete` says whether the work is done."""

    kind: Literal["result"]
    text: str
    completion: Summary


class EndingError(TypedDict):
    """The run could not start, or the endpoint or the machine failed."""

    kind: Literal["error"]
    message: str


Ending: TypeAlias = 'EndingResult | EndingError'


class PermissionRequest(TypedDict):
    """A call that lacks its grant waits for `session/permission_response`."""

    token: str
    sessionId: str
    requestId: str
    tool: str
    detail: str


class InputRequest(TypedDict):
    """A question waits for `session/input_response`."""

    token: str
    sessionId: str
    requestId: str
    question: str
    options: list[str]


class Fault(TypedDict):
    code: FaultCode
    message: str


FaultCode: TypeAlias = 'Literal["malformed_frame", "malformed_json", "method_not_found", "invalid_params", "unknown_session", "session_error", "prompt_failed", "completion_error", "config_error", "workspace_error", "access_denied", "deadline_exceeded"]'


class Calls(ABC):
    @overload
    def call(self, method: Literal["initialize"], params: NoParams) -> Initialized: ...
    @overload
    def call(self, method: Literal["shutdown"], params: NoParams) -> ShuttingDown: ...
    @overload
    def call(self, method: Literal["session/new"], params: SessionOptions) -> Opened: ...
    @overload
    def call(self, method: Literal["session/open"], params: OpenParams) -> Opened: ...
    @overload
    def call(self, method: Literal["session/load"], params: OpenParams) -> Opened: ...
    @overload
    def call(self, method: Literal["session/prompt"], params: PromptParams) -> PromptResult: ...
    @overload
    def call(self, method: Literal["session/pursue"], params: PursueParams) -> PromptResult: ...
    @overload
    def call(self, method: Literal["session/cancel"], params: RequestParams) -> Aborted: ...
    @overload
    def call(self, method: Literal["session/status"], params: SessionParams) -> Activity: ...
    @overload
    def call(self, method: Literal["session/dispose"], params: SessionParams) -> Disposed: ...
    @overload
    def call(self, method: Literal["session/completion/get"], params: SessionParams) -> Retained: ...
    @overload
    def call(self, method: Literal["session/completion/add"], params: AddParams) -> Retained: ...
    @overload
    def call(self, method: Literal["session/completion/control"], params: ControlParams) -> Retained: ...
    @overload
    def call(self, method: Literal["session/completion/answer"], params: AnswerParams) -> Retained: ...
    @overload
    def call(self, method: Literal["session/completion/continue"], params: RequestParams) -> PromptResult: ...
    @overload
    def call(self, method: Literal["session/permission_response"], params: PermissionResponse) -> Accepted: ...
    @overload
    def call(self, method: Literal["session/input_response"], params: InputResponse) -> Accepted: ...
    @overload
    def call(self, method: Literal["config/contracts/get"], params: NoParams) -> ContractsReport: ...
    @overload
    def call(self, method: Literal["config/contracts/set"], params: ContractChange) -> ContractsReport: ...
    @overload
    def call(self, method: Literal["config/communication/get"], params: NoParams) -> CommunicationReport: ...
    @overload
    def call(self, method: Literal["config/communication/set"], params: CommunicationChange) -> CommunicationReport: ...
    @overload
    def call(self, method: Literal["workspace/status"], params: NoParams) -> WorkspaceReport: ...
    @overload
    def call(self, method: Literal["workspace/discover"], params: DiscoverParams) -> WorkspaceReport: ...
    @overload
    def call(self, method: Literal["workspace/adopt"], params: AdoptParams) -> WorkspaceReport: ...
    def call(self, method: str, params: Any) -> Any:
        """Calls any method of the protocol, and waits for its result."""
        return self._call(method, params)

    @abstractmethod
    def _call(self, method: str, params: Any) -> Any: ...
