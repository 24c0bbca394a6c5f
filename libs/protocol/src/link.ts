import type { Writable } from 'node:stream';
import { z } from 'zod';
import { DomainError, WireError } from './errors/domain-error.js';
import { ClientId, LocalProjectId } from './ids.js';
import { fitsShape } from './json-shape.js';

export const LINK_PATH = '/api/agents/ws';
export const PROTOCOL_VERSION = 1;
export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
const MAX_MESSAGE_DEPTH = 256;

/** The WebSocket close code for a runner that the server cannot work with. The reason says why. */
export const CLOSE_REFUSED = 4002;

/** Either end gives a link up after this many heartbeats without a sign of the other. */
export const MISSED_HEARTBEATS = 3;

export const RunnerFacts = z.object({
  version: z.string().max(40),
  platform: z.string().max(40),
  displayName: z.string().max(120).optional(),
  /** Whether the owner allows free-form commands. */
  freeFormCommands: z.boolean(),
  sandboxed: z.boolean(),
  network: z.boolean(),
  /** One line for a person: what is confined, and by what. */
  confinement: z.string().max(600).optional(),
  /** Whether the owner may be asked to widen the sandbox. */
  mayAsk: z.boolean().optional(),
});
export type RunnerFacts = z.infer<typeof RunnerFacts>;

export const Hello = z.object({
  type: z.literal('hello'),
  protocol: z.literal(PROTOCOL_VERSION),
  clientId: ClientId,
  /** New at every start of the runner: it tells a mended link from a runner that has forgotten its requests. */
  instanceId: z.string().max(64),
  startedAt: z.number(),
  /** This instance was connected before. If it wakes from sleep, it must not displace one started since. */
  redial: z.boolean(),
  facts: RunnerFacts,
});
export type Hello = z.infer<typeof Hello>;

export const RunnerMessage = z.discriminatedUnion('type', [
  z.object({ type: z.literal('result'), id: z.string(), output: z.unknown() }),
  z.object({ type: z.literal('failure'), id: z.string(), error: WireError }),
  z.object({ type: z.literal('event'), name: z.string(), payload: z.unknown() }),
]);
export type RunnerMessage = z.infer<typeof RunnerMessage>;

export const LinkRequest = z.object({
  type: z.literal('request'),
  id: z.string(),
  operation: z.string(),
  /** The root is the one the server knows, so that an id which now points elsewhere is refused. */
  project: z.object({ id: LocalProjectId, root: z.string() }).optional(),
  input: z.unknown(),
});
export type LinkRequest = z.infer<typeof LinkRequest>;

export const ServerMessage = z.discriminatedUnion('type', [
  LinkRequest,
  z.object({ type: z.literal('cancel'), id: z.string() }),
  z.object({ type: z.literal('superseded') }),
  z.object({ type: z.literal('ready'), heartbeatMs: z.int32().positive(), warnings: z.array(z.string()).optional() }),
]);
export type ServerMessage = z.infer<typeof ServerMessage>;

/** The message in a WebSocket frame, or `undefined` if it is not one. */
export function parseMessage<Schema extends z.ZodType>(schema: Schema, frame: Buffer): z.output<Schema> | undefined {
  try {
    const message = schema.parse(JSON.parse(frame.toString()));
    return fitsShape(message, { depth: MAX_MESSAGE_DEPTH }) ? message : undefined;
  } catch {
    return undefined;
  }
}

/** What stands in for the answer when a frame is malformed but has a request's id, so that no caller waits for one. */
export function failureFor(frame: Buffer): RunnerMessage | undefined {
  const id = parseMessage(z.object({ id: z.string() }), frame)?.id;
  const error = new DomainError(
    'agent_capability_unavailable',
    'A message between the server and the runner was malformed.',
    'Ask the user to run the same Farhand version on both.',
    { stateChanged: null },
  );
  return id === undefined ? undefined : { type: 'failure', id, error: error.toWire() };
}

/** Holds what else is written in this turn of the event loop, so that the rest of a burst costs one system call. */
export function gatherWrites(transport: Writable): void {
  if (transport.writableCorked > 0) return;
  transport.cork();
  setImmediate(() => transport.uncork());
}
