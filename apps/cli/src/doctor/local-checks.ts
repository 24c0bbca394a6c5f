import { resolve } from 'node:path';
import { resolveConfig, tokenOf } from '../../../runner/src/config/load-config.js';
import type { RunnerSettings } from '../../../runner/src/config/runner-settings.js';
import { probeSandbox } from '../../../runner/src/programs/sandbox/probe-sandbox.js';
import { loadProjects } from '../../../runner/src/projects/project-loader.js';
import { Environment } from '../environment.js';
import { runnerLocations, stateHome } from '../locations.js';
import { startLogging } from '../logging.js';
import { probeSqlite } from '../sqlite/binding.js';
import { remedy } from '../sqlite/remedy.js';
import { type Finding, type Outcome, fail, ok, skip, warn } from './report.js';
import { type RunnerChoice, settingsOf } from './runner-choice.js';

interface Setup {
  settings: RunnerSettings;
  token: string;
  /** The ids of the projects that the runner should be serving. */
  projects: string[];
}

/** Loads what a runner would load at its start, without claiming its data folder. */
export async function checkConfiguration(choice: RunnerChoice): Promise<Outcome<Setup>> {
  const environment = new Environment();
  startLogging('warn');
  const settings = await settingsOf(choice);
  const token = await tokenOf(settings, environment.get('KEY'));
  if (choice.config === undefined) {
    const projects = choice.dir === undefined ? [] : settings.projects.map(({ id }) => id);
    return { ...ok('The address and the key are well formed.'), value: { settings, token, projects } };
  }
  const config = await resolveConfig(settings, {
    ...runnerLocations(settings.data_dir, `runner-${settings.client_id}`),
    token,
    privatePaths: [stateHome(), resolve(choice.config)],
    credentials: [],
  });
  const projects = (await loadProjects(config)).all().map(({ id }) => id);
  const detail = `Runner ${settings.client_id}, with ${projects.join(', ') || 'no projects'}.`;
  return { ...ok(detail), value: { settings, token, projects } };
}

export async function checkSandbox({ policy }: RunnerSettings): Promise<Finding> {
  if (policy.sandbox === 'off') return skip('Not asked for.');
  const probe = await probeSandbox({ network: policy.network });
  return probe.available
    ? ok(`${probe.program} confines commands on this machine.`)
    : fail(
        `It is asked for, but ${probe.reason}.`,
        'Install bubblewrap and allow user namespaces, or turn the sandbox off. Until then no command runs.',
      );
}

/** It never fails, since this machine may only run a runner. With no server to be found, it may be the reason. */
export async function checkSqlite(serverAnswers: boolean): Promise<Finding> {
  const reason = probeSqlite();
  if (reason === undefined) return ok('SQLite loads, so this machine can run a server.');
  const detail = `SQLite does not load here (${reason}), which matters to server and share but not to a runner.`;
  const next = await remedy();
  return serverAnswers ? { ...skip(detail), next } : warn(detail, next);
}
