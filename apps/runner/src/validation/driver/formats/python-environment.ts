import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ask } from './ask.js';
import { type Settled, type StepContext, firstLine } from './format.js';
import { removeAtExit } from './remove-at-exit.js';

/** Chooses the environment of a uv project. Without one, uv makes one for this step from what its cache holds. */
export async function pythonEnvironment({ step, reports }: StepContext): Promise<Settled | string> {
  const { bins = [], python: { uv } = {} } = step;
  if (!uv) return {};
  const { UV_PROJECT_ENVIRONMENT: named, VIRTUAL_ENV: active } = process.env;
  const [chosen] = [
    ...(named ? [join(resolve(uv.workspace, named), 'bin')] : []),
    ...bins,
    ...(active ? [join(active, 'bin')] : []),
  ].filter((bin) => existsSync(bin));
  if (chosen) return { bins: [chosen, ...bins] };

  const own = join(reports, 'venv');
  removeAtExit(own);
  const argv = ['uv', 'sync', '--offline', '--frozen', '--quiet', '--color=never', ...uv.flags];
  const { ending, stderr } = await ask(argv, { cwd: step.cwd, env: { UV_PROJECT_ENVIRONMENT: own } });
  if (ending === 'succeeded') return { bins: [join(own, 'bin')] };
  const cause = ending === 'absent' ? "uv is not on the runner's PATH" : firstLine(stderr).replace(/^(error:|×) /, '');
  return `Run \`${['uv sync', ...uv.flags].join(' ')}\`: the project has no environment, and none can be made offline (${cause})`;
}
