import { clip, oneLine } from '@farhand/protocol';
import { stripEscapes } from '../masking/escapes.js';

const UNREACHABLE =
  /net::ERR_(?:NAME_NOT_RESOLVED|NAME_RESOLUTION_FAILED|TUNNEL_CONNECTION_FAILED|ADDRESS_UNREACHABLE|INTERNET_DISCONNECTED) at (\S+)/;
/** The lines of Playwright's call log that say why it went on waiting. */
const OBSTRUCTION =
  /- (element is (?:not \w+|outside of the viewport)|.* intercepts pointer events|did not find some options)$/gm;

interface Failure {
  cause: string;
  next: string;
  /** A host that the sandbox may have refused. */
  host?: string;
}

/** Turns one of Playwright's long errors into its cause and the next step. */
export function explainFailure(error: string): Failure {
  const message = stripEscapes(error);
  const first = clip((message.split('\n')[0] ?? '').replace(/^\w+\.\w+: (?:Error: )?/, '').replace(/[.:]$/, ''), 300);
  const address = UNREACHABLE.exec(message)?.[1] ?? '';
  if (URL.canParse(address)) {
    const { host } = new URL(address);
    return { cause: `${host} cannot be reached.`, next: 'The sandbox allows only loopback and granted hosts.', host };
  }
  if (first.includes('ERR_CONNECTION_REFUSED'))
    return { cause: `${first}.`, next: 'Start the server with run_job, or see its port with observe_jobs.' };
  if (first.includes('ERR_UNSAFE_PORT'))
    return { cause: `${first}.`, next: 'Browsers refuse that port: serve on another.' };
  if (first.includes('net::')) return { cause: `${first}.`, next: "Check the address, and the server's log." };
  if (first.includes('not an http'))
    return { cause: `${first}.`, next: 'Serve the page with run_job, and give its URL.' };
  if (first.startsWith('Unknown key'))
    return { cause: `${first}.`, next: 'Name one such as Enter, ArrowDown or Control+a.' };
  if (first.includes('time ran out')) return { cause: `${first}.`, next: 'Send the remaining steps.' };
  if (/^(?:The picture|That element) is over/.test(first))
    return { cause: `${first}.`, next: 'Take a smaller part of the page.' };
  if (!first.startsWith('Timeout')) return { cause: `${first}.`, next: 'Use a ref from the latest snapshot.' };
  if (/^page\./.test(message))
    return { cause: 'The page did not load in time.', next: "See the server's log, and try again." };
  const obstruction = [...message.matchAll(OBSTRUCTION)].at(-1)?.[1];
  const cause = obstruction
    ? `It could not be done: ${clip(obstruction, 300)}.`
    : 'Nothing like that appeared on the page.';
  return { cause, next: 'See what the page shows now.' };
}

/** What Chromium itself said, if anything, since Playwright's own words are only that it closed. */
export function startFailureIn(error: string): string {
  const said = Array.from(stripEscapes(error).matchAll(/\[err\] (.+)/g), ([, line]) => line);
  return clip(oneLine(said.length > 0 ? [...new Set(said)].join(' ') : error), 400);
}
