import { DomainError, VERSION } from '@farhand/protocol';
import { z } from 'zod';
import { type Outcome, fail, ok, warn } from './report.js';
import type { RunnerChoice } from './runner-choice.js';
import type { ServerClient } from '../server-client.js';

const Runner = z.object({
  client_id: z.string(),
  status: z.string(),
  version: z.string().optional(),
  commands: z.string(),
  projects: z.array(z.string()),
});
export type Runner = z.infer<typeof Runner>;

export async function checkServer(server: ServerClient): Promise<Outcome<string>> {
  const version = await server.version();
  const detail = `Farhand ${version} answers at ${server.url}.`;
  const isInClear = /^http:\/\/(?!(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$))/i.test(server.url);
  if (isInClear) return { ...warn(detail, 'Use https, or the key and your code travel unencrypted.'), value: version };
  if (version !== VERSION)
    return { ...warn(detail, `This is ${VERSION}: run one version everywhere.`), value: version };
  return { ...ok(detail), value: version };
}

/** A key may be good for running a runner, for calling tools, or for both. */
export async function checkAuthentication(server: ServerClient, choice: RunnerChoice): Promise<Outcome<Runner[]>> {
  const ifForOtherUse = (error: unknown): DomainError => {
    if (error instanceof DomainError && error.kind === 'permission_denied') return error;
    throw error;
  };
  const listed = await server.call('list_agents', {}, z.object({ agents: z.array(Runner) })).catch(ifForOtherUse);
  const refusal = await server.dialAsRunner().catch(ifForOtherUse);
  if (listed instanceof DomainError) {
    if (refusal) throw refusal;
    return warn('The key can connect a runner, but not call tools.', "For the rest, run doctor with a client's token.");
  }
  if (refusal && choice.config !== undefined) throw refusal;
  const uses = refusal ? 'call tools, but not connect a runner' : 'connect a runner and call tools';
  return { ...ok(`The key can ${uses}.`), value: listed.agents };
}

/** Given only an address, the runner is that of the current folder or, failing that, any that is online. */
export function checkRunner(
  runners: Runner[],
  clientId: string,
  serverVersion: string,
  choice: RunnerChoice,
): Outcome<Runner> {
  const isNamed = [choice.config, choice.dir, choice.clientId].some((given) => given !== undefined);
  const runner =
    runners.find(({ client_id }) => client_id === clientId) ??
    (isNamed ? undefined : (runners.find(({ status }) => status === 'online') ?? runners[0]));
  const command = choice.config === undefined ? 'farhand connect' : 'farhand runner --config';
  const start = `Start it with ${command}, or read its log if it is running.`;
  if (!runner) {
    const known = runners.map(({ client_id }) => client_id).join(', ');
    return fail(
      `No runner${isNamed ? ` called ${clientId}` : ''} has connected with this key.`,
      known ? `${start} This key has: ${known}.` : `${start} A runner and its clients need the very same key.`,
    );
  }
  if (runner.status !== 'online') return fail(`${runner.client_id} is offline.`, start);
  const detail = `${runner.client_id} is online, and its commands are ${runner.commands.replace('_no_', ', with no ')}.`;
  if (runner.version === undefined || runner.version === serverVersion) return { ...ok(detail), value: runner };
  return { ...warn(detail, `It is Farhand ${runner.version}: run the server's version.`), value: runner };
}
