import { resolve } from 'node:path';
import { describeConfinement } from '../../../runner/src/config/confinement.js';
import type { Surroundings } from '../../../runner/src/config/load-config.js';
import type { RunnerSettings } from '../../../runner/src/config/runner-settings.js';
import { obtainConsent } from '../consent.js';
import type { Foreground } from '../foreground.js';
import { stateHome } from '../locations.js';

interface Places extends Pick<Surroundings, 'dataDir' | 'worktreesDir' | 'skillsDir' | 'readExtensions'> {
  privatePaths?: string[];
  credentials?: string[];
  /** The file of `--extensions`. It names programs to run, so no tool may touch it. */
  extensions?: string;
}

/** Starts a runner. Once the server can call its projects, returns their ids and a line on what is confined. */
export async function launchRunner(
  { environment, keep }: Foreground,
  settings: RunnerSettings,
  places: Places,
): Promise<{ projects: string[]; confinement: string }> {
  const { readExtensionsFile, resolveConfig } = await import('../../../runner/src/config/load-config.js');
  const { startRunner } = await import('../../../runner/src/start-runner.js');
  const extensions = places.extensions === undefined ? undefined : resolve(places.extensions);
  const config = await resolveConfig(settings, {
    ...places,
    ...(extensions && { readExtensions: () => readExtensionsFile(extensions) }),
    token: environment.get('KEY'),
    privatePaths: [
      stateHome(),
      environment.file,
      environment.get('DATA'),
      extensions,
      ...(places.privatePaths ?? []),
    ].filter((path) => path !== undefined),
    credentials: [...environment.credentials, ...(places.credentials ?? [])],
  });
  const { settleConfinement } = await import('../../../runner/src/programs/sandbox/settle-confinement.js');
  const confinement = await settleConfinement(settings, (problem) =>
    obtainConsent(environment, config.dataDir, problem),
  );
  const runner = keep(await startRunner(config, confinement));
  await runner.ready;
  return { projects: runner.projects, confinement: describeConfinement(confinement, settings) };
}
