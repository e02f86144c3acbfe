/** A typed, streaming client for `jeden rpc`. */

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";

import type * as wire from "./protocol.js";

export type * from "./protocol.js";

export interface Options {
  /** The program to start. By default, `jeden` on the PATH. */
  command?: string;
  cwd?: string;
  env?: Record<string, string | undefined>;
  /** Decides on a call that lacks its grant. Without it, or if it throws, the call is denied. */
  onPermission?: (request: wire.PermissionRequest) => boolean | Promise<boolean>;
  /** Answers the executor's question. Without it, or if it throws, the run is cancelled and its work retained. */
  onQuestion?: (request: wire.InputRequest) => string | Promise<string>;
}

/** Work under way. Iterate it for its events. Only `completion.complete` in its result says that the work is done. */
export interface Run extends AsyncIterable<wire.SessionEvent> {
  result: Promise<wire.PromptResult>;
  /** Interrupts the run, and says whether it was still going. The work stays retained. */
  cancel(): Promise<boolean>;
}

export class JedenError extends Error {
  constructor(
    readonly code: wire.FaultCode | "closed",
    message: string,
  ) {
    super(message);
    this.name = "JedenError";
  }
}

type Method = keyof wire.Methods;
type Params<M extends Method> = wire.Methods[M]["params"];
type Result<M extends Method> = wire.Methods[M]["result"];
type Work = "session/prompt" | "session/pursue" | "session/completion/continue";
type Frame = wire.Greeting | wire.Notification | { id: number; result?: unknown; error?: wire.Fault };

/** The server reads no longer line, and could not say which call it had refused. */
const MAX_FRAME_BYTES = 1 << 20;

/** One `jeden rpc` process. It can run many sessions at once. */
export class Jeden {
  readonly #options: Options;
  readonly #send: (line: string) => void;
  readonly #ended: Promise<void>;
  readonly #calls = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  readonly #streams = new Map<string, PassThrough>();
  #closed: JedenError | undefined;
  #count = 0;

  constructor(options: Options = {}) {
    const { command = "jeden", cwd, env } = options;
    const child = spawn(command, ["rpc"], { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
    this.#options = options;
    this.#send = (line) => child.stdin.write(line);
    // A failed write means that the process has gone, which is reported below.
    child.stdin.on("error", () => undefined);
    createInterface(child.stdout).on("line", (line) => this.#receive(JSON.parse(line) as Frame));
    this.#ended = new Promise<string>((resolve) => {
      child.on("error", (error) => resolve(`cannot start ${command}: ${error.message}; install it, or set \`command\``));
      child.on("close", (code, signal) => resolve(`${command} rpc has ended (${signal ?? code})`));
    }).then((cause) => {
      this.#closed = new JedenError("closed", cause);
      for (const call of this.#calls.values()) call.reject(this.#closed);
    });
  }

  /** Calls any method of the protocol. */
  call<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    return new Promise((resolve, reject) => {
      const id = ++this.#count;
      const line = JSON.stringify({ id, method, params });
      if (this.#closed) throw this.#closed;
      if (Buffer.byteLength(line) > MAX_FRAME_BYTES) {
        throw new JedenError("malformed_frame", "the call is over 1 MiB; put the details in a file and name that");
      }
      this.#calls.set(id, { resolve, reject });
      this.#send(`${line}\n`);
    });
  }

  /** Calls a method that does work, and streams its events. */
  run<M extends Work>(method: M, params: Params<M>): Run {
    const requestId = params.requestId ?? `sdk-${++this.#count}`;
    const events = new PassThrough({ objectMode: true });
    this.#streams.set(requestId, events);
    const result: Promise<wire.PromptResult> = this.call(method, { ...params, requestId }).finally(() => {
      this.#streams.delete(requestId);
      events.end();
    });
    // Whoever only iterates gets the failure from the iterator.
    result.catch(() => undefined);
    return {
      result,
      cancel: async () => (await this.call("session/cancel", { sessionId: params.sessionId, requestId })).aborted,
      async *[Symbol.asyncIterator]() {
        yield* events as AsyncIterable<wire.SessionEvent>;
        await result;
      },
    };
  }

  async newSession(options: wire.SessionOptions = {}): Promise<Session> {
    return new Session(this, (await this.call("session/new", options)).sessionId);
  }

  async openSession(session: string, options: wire.SessionOptions = {}): Promise<Session> {
    return new Session(this, (await this.call("session/open", { ...options, session })).sessionId);
  }

  /** Interrupts what is under way, and waits for the process to end. */
  async close(): Promise<void> {
    await this.call("shutdown", {}).catch(() => undefined);
    await this.#ended;
  }

  #receive(frame: Frame): void {
    if ("id" in frame) {
      const call = this.#calls.get(frame.id);
      this.#calls.delete(frame.id);
      if (frame.error) call?.reject(new JedenError(frame.error.code, frame.error.message));
      else call?.resolve(frame.result);
    } else if ("method" in frame) {
      // The run may have ended before its question is answered.
      this.#notice(frame).catch(() => undefined);
    }
  }

  async #notice({ method, params }: wire.Notification): Promise<void> {
    if (method === "session/event") {
      this.#streams.get(params.requestId)?.write(params);
    } else if (method === "session/request_permission") {
      const approved = (await consult(this.#options.onPermission, params)) === true;
      await this.call("session/permission_response", { token: params.token, approved });
    } else {
      const answer = await consult(this.#options.onQuestion, params);
      const { sessionId, requestId, token } = params;
      if (typeof answer !== "string") await this.call("session/cancel", { sessionId, requestId });
      else await this.call("session/input_response", { token, answer });
    }
  }
}

async function consult<Q, A>(handler: ((request: Q) => A | Promise<A>) | undefined, request: Q): Promise<A | undefined> {
  try {
    return await handler?.(request);
  } catch (error) {
    process.emitWarning(error instanceof Error ? error : String(error));
    return undefined;
  }
}

export class Session {
  constructor(
    private readonly jeden: Jeden,
    readonly id: string,
  ) {}

  /** Works on an objective until it is verified. */
  pursue(objective: string, proof: wire.ProofOptions = {}): Run {
    return this.jeden.run("session/pursue", { ...proof, sessionId: this.id, objective });
  }

  /** Takes one turn of a conversation. */
  prompt(prompt: string, proof: wire.ProofOptions = {}): Run {
    return this.jeden.run("session/prompt", { ...proof, sessionId: this.id, prompt });
  }

  /** Goes on with retained work. */
  continueWork(): Run {
    return this.jeden.run("session/completion/continue", { sessionId: this.id });
  }

  async completion(): Promise<wire.Summary> {
    return (await this.jeden.call("session/completion/get", { sessionId: this.id })).completion;
  }
}
