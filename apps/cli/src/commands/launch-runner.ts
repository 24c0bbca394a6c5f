import type { Surroundings } from '../../../runner/src/config/load-config.js';
import type { RunnerSettings } from '../../../runner/src/config/runner-settings.js';
import type { Foreground } from '../foreground.js';
import { stateHome } from '../locations.js';

type Places = Pick<Surroundings, 'dataDir' | 'worktreesDir'> & Partial<Surroundings>;

/** Starts a runner, and returns its projects' ids once the server can call them. */
export async function launchRunner(
  { environment, keep }: Foreground,
  settings: RunnerSettings,
  places: Places,
): Promise<string[]> {
  const { resolveConfig } = await import('../../../runner/src/config/load-config.js');
  const { startRunner } = await import('../../../runner/src/start-runner.js');
  const config = await resolveConfig(settings, {
    ...places,
    token: environment.get('KEY'),
    privatePaths: [stateHome(), environment.file, environment.get('DATA'), ...(places.privatePaths ?? [])].filter(
      (path) => path !== undefined,
    ),
    credentials: [...environment.credentials, ...(places.credentials ?? [])],
  });
  const runner = keep(await startRunner(config));
  await runner.ready;
  return runner.projects;
}
