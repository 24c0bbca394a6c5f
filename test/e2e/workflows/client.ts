import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { FARHAND } from '../../support/processes.js';

/** `farhand workflow serve`, behind the official client. */
export const serve = (...flags: string[]) => serveWith({}, ...flags);

export async function serveWith(env: Record<string, string>, ...flags: string[]) {
  const client = new Client({ name: 'tests', version: '1.0.0' });
  const args = [FARHAND, 'workflow', 'serve', ...flags];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' }));

  const bound = (defaults: object) => {
    const raw = (name: string, given = {}) => client.callTool({ name, arguments: { ...defaults, ...given } });
    const textOf = async (name: string, given: object, isError: boolean): Promise<string> => {
      const result = await raw(name, given);
      const text = result.content.map((block) => block.text).join('\n');
      if (Boolean(result.isError) !== isError) throw new Error(`${name} ${isError ? 'succeeded' : 'failed'}: ${text}`);
      return text;
    };
    const text = (name: string, given = {}) => textOf(name, given, false);
    const ok = async (name: string, given = {}) => JSON.parse(await text(name, given));
    return {
      ...{ raw, text, ok },
      fails: (name: string, given = {}) => textOf(name, given, true),
      go: (activity_id: string, variables_changed = {}) => ok('next_activity', { activity_id, variables_changed }),
      answer: async (checkpoint_id: string, option_id: string, variables_changed = {}) => {
        await ok('yield_checkpoint', { checkpoint_id, variables_changed });
        return ok('respond_checkpoint', { option_id });
      },
    };
  };
  const run = (session_index: string) => bound({ session_index });
  const start = async (workflow_id: string, more = {}) => {
    const started = await bound({}).ok('start_session', { workflow_id, ...more });
    return { ...run(started.session_index), started };
  };
  return { ...bound({}), client, run, start };
}
