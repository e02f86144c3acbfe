// The calls of api.rs, with the parts of their answers that the page reads.

declare namespace Api {
  /** For each call: what it takes, and what it answers. */
  interface Calls {
    overview: [object, Overview];
    session: [{ session: string }, Detail];
    changes: [{ session: string; request: string }, Diff];
    control: [{ session: string; target: string; action: Control; reason: string }, Changed];
    answer: [{ session: string; text: string }, Changed];
    approve: [{ session: string; request: string; test: string; revision: number }, Changed];
    start: [{ session: string; accepted: string[] }, Changed & { departures: string[] }];
    apply: [{ session: string; dryRun: boolean }, Account];
    undo: [{ session: string }, Account];
    redo: [{ session: string }, Account];
    backlog: [{ backlog: BacklogName }, Backlog];
    cancelItem: [{ backlog: BacklogName; item: string }, string[]];
    spending: [{ since?: string }, Spending];
    settings: [object, Settings];
    saveSettings: [Record<string, Record<string, string>>, Settings];
  }
  type Name = keyof Calls;
  type Given<N extends Name> = Calls[N][0];
  type Answer<N extends Name> = Calls[N][1];

  type Control = "pause" | "resume" | "cancel";
  type Holds = boolean | null;
  type Titled = { title: string; text: string };
  /** The session that took the change, which is a child if the one that was named is torn. */
  type Changed = { session: string };
  type Account = Changed & { isWhole: boolean; message: string; files: string[] };
  type BacklogName = { branch: string; isRemote: boolean };
  type BacklogItem = { name: string; branch: string };

  interface Overview {
    workspace: string;
    folder: string;
    backlogs: BacklogName[];
    sessions: Entry[];
    skipped: { id: string; reason: string }[];
  }

  interface Entry {
    id: string;
    title: string;
    createdAt: string;
    status: string;
    verdict: string;
    grade: string | null;
    need: string | null;
    backlog: BacklogItem | null;
  }

  interface Detail {
    review: Review;
    choices: Choices;
    doing: string | null;
    fault: string | null;
    continuedIn: string | null;
    diffs: Record<string, string | undefined>;
    activity: { sequence: number; at: string; heading: string; text: string }[];
    summary: { revision: number; isolation?: object };
  }

  interface Choices {
    controls: Record<string, Control[] | undefined>;
    canAmend: boolean;
    question: string | null;
    waiver: string | null;
    continuation: { possible?: { terms: string; departures: string[] }; impossible?: string } | null;
    handover: "waiting" | "taken" | null;
    undo: string[];
    redo: string[];
    backlog: BacklogItem | null;
  }

  interface Review {
    session: string;
    status: string;
    verdict: string;
    grade: string | null;
    gradeMeaning: string | null;
    facts: string[];
    outdated: string[];
    stop: Titled | null;
    places: Titled[];
    requests: Request[];
    answer: Titled | null;
  }

  interface Request {
    id: string;
    prompt: string;
    status: string;
    isCurrent: boolean;
    tasks: Task[];
    checks: Check[];
    rules: { title: string; outcome: string; tone: string; detail: string }[];
    isProofOutdated: boolean;
    approvals: Approval[];
    unnoticed: string[];
    notes: string[];
  }

  interface Task {
    id: string;
    text: string;
    status: string;
    statusInWords: string;
    explanation: string;
    criteria: { text: string; holds: Holds; explanation: string; evidence: string[] }[];
  }

  interface Check {
    id: string;
    name: string;
    holds: Holds;
    refusal: string | null;
    runs: { title: string; output: string | null }[];
  }

  type Approval = { test: string; isGranted: boolean; flag: string; lines: Line[] };
  type Line = { kind: string; number: number; text: string; isUnnoticed: boolean };
  type Diff = { files: FileDiff[]; remarks: string[] };

  interface FileDiff {
    path: string;
    change: string;
    role: string | null;
    added: number;
    removed: number;
    lines: Line[];
    remark: string | null;
  }

  interface Backlog {
    headline: string;
    running: boolean;
    sessions: string[];
    items: Item[];
    spent: { calls: number; tokens: number; cost: number };
  }

  interface Item {
    name: string;
    status: string;
    detail: string;
    session: string | null;
    grade: string | null;
    next: string[];
  }

  interface Spending {
    statement: { period: string; total: Row; models: Row[]; days: Row[]; remarks: string[] };
    quarters: Record<string, { cost: number; tokens: number }>;
  }

  interface Row {
    day: string | null;
    model: string | null;
    calls: number;
    inputTokens: number;
    outputTokens: number;
    cacheReadTokens: number;
    cacheWriteTokens: number;
    totalTokens: number;
    unpricedCalls: number;
    costInWords: string;
  }

  interface Settings {
    fields: Record<string, { own: string; inForce: string; origin: string; isOverridden: boolean }>;
    contracts: {
      communicationDefault: string;
      functionalityDefault: string;
      path: string;
      taskContract: { requirements: { title: string; description: string }[] };
    };
  }
}
