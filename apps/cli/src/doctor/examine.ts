import { checkCommands } from './command-check.js';
import { checkDisk } from './disk-check.js';
import { checkLanguages } from './language-check.js';
import { checkAuthentication, checkRunner, checkServer } from './link-checks.js';
import { checkConfiguration, checkSandbox, checkSqlite } from './local-checks.js';
import { checkGit, checkMcp, checkProjects } from './project-checks.js';
import { Report } from './report.js';
import type { RunnerChoice } from './runner-choice.js';
import { ServerClient } from '../server-client.js';

export async function examine(choice: RunnerChoice): Promise<Report> {
  const report = new Report();
  await followCall(report, choice);
  await report.step('sqlite', () => checkSqlite(report.passed('server')));
  return report;
}

/** Walks the path that a call takes, for as long as each step gives the next what it needs. */
async function followCall(report: Report, choice: RunnerChoice): Promise<void> {
  const setup = await report.step('configuration', () => checkConfiguration(choice));
  if (!setup) return;
  const { dataDir, settings, token } = setup;
  report.conceal(token);
  await report.step('sandbox', () => checkSandbox(settings, dataDir));

  await report.step('disk', () => checkDisk(setup));
  const server = new ServerClient(settings.server_url, token);
  const version = await report.step('server', () => checkServer(server));
  if (version === undefined) return;
  const runners = await report.step('authentication', () => checkAuthentication(server, choice));
  if (!runners) return;
  const runner = await report.step('runner', () =>
    Promise.resolve(checkRunner(runners, settings.client_id, version, choice)),
  );
  if (!runner) return;
  const projects = (await report.step('project', () => checkProjects(server, runner, setup.projects))) ?? [];
  const [project] = projects;
  if (project === undefined) return;

  await report.step('git', () => checkGit(server, projects));
  await report.step('mcp', () => checkMcp(server, project));
  await report.step('commands', () => checkCommands(server, project, runner.client_id === settings.client_id));
  await report.step('languages', () => checkLanguages(server, projects));
}
