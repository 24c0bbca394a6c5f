import { resolve } from 'node:path';
import { describeConfinement } from '../../../runner/src/config/confinement.js';
import { resolveConfig, tokenOf } from '../../../runner/src/config/load-config.js';
import type { RunnerSettings } from '../../../runner/src/config/runner-settings.js';
import { settleConfinement } from '../../../runner/src/programs/sandbox/settle-confinement.js';
import { loadProjects } from '../../../runner/src/projects/project-loader.js';
import { hasConsented } from '../consent.js';
import { Environment } from '../environment.js';
import { connectLocations, describeFolder, runnerLocations, stateHome } from '../locations.js';
import { startLogging } from '../logging.js';
import { probeSqlite } from '../sqlite/binding.js';
import { remedy } from '../sqlite/remedy.js';
import { type Finding, type Outcome, fail, ok, skip, warn } from './report.js';
import { type RunnerChoice, settingsOf } from './runner-choice.js';

interface Setup {
  settings: RunnerSettings;
  token: string;
  dataDir: string;
  worktreesDir: string;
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
    const { dataDir, worktreesDir } = connectLocations(
      choice.data,
      describeFolder(choice.dir ?? '.'),
      settings.client_id,
    );
    return {
      ...ok('The address and the key are well formed.'),
      value: { settings, token, projects, dataDir, worktreesDir },
    };
  }
  const config = await resolveConfig(settings, {
    ...runnerLocations(settings.data_dir, `runner-${settings.client_id}`),
    token,
    privatePaths: [stateHome(), resolve(choice.config)],
    credentials: [],
  });
  const projects = (await loadProjects(config)).all().map(({ id }) => id);
  const detail = `Runner ${settings.client_id}, with ${projects.join(', ') || 'no projects'}.`;
  return {
    ...ok(detail),
    value: { settings, token, projects, dataDir: config.dataDir, worktreesDir: config.worktreesDir },
  };
}

export async function checkSandbox(settings: RunnerSettings, dataDir: string): Promise<Finding> {
  const confinement = await settleConfinement(settings, () => hasConsented(new Environment(), dataDir));
  const line = describeConfinement(confinement, settings);
  if (confinement.refusal) return fail('No command or check can run.', confinement.refusal.replace(/^this/, 'This'));
  if (confinement.backend) return ok(line);
  const isOff = settings.policy.sandbox === 'off';
  return warn(line, isOff ? 'Drop --no-sandbox or sandbox = "off".' : 'Allow user namespaces, or install bubblewrap.');
}

/** It never fails, since this machine may only run a runner. With no server to be found, it may be the reason. */
export async function checkSqlite(serverAnswers: boolean): Promise<Finding> {
  const reason = probeSqlite();
  if (reason === undefined) return ok('SQLite loads, so this machine can run a server.');
  const detail = `SQLite does not load here (${reason}), which matters to server and share but not to a runner.`;
  const next = await remedy();
  return serverAnswers ? { ...skip(detail), next } : warn(detail, next);
}
