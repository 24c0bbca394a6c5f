import { readFile, readdir, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { StepFindings } from '../findings.js';
import { type Format, type StepContext, firstLine, optionalNumber } from './format.js';
import { xmlSince } from './junit.js';
import { compilerLine, endedEarly, isUnpacked, readSuite } from './jvm.js';
import { removeAtExit } from './remove-at-exit.js';

/** Gives each test task a folder for its reports, with a note of its project and of any test process that ended early. */
const INIT_SCRIPT = String.raw`
def results = new File(System.getenv('FARHAND_RESULTS'))
def wanted = System.getenv('FARHAND_FILTER')
gradle.taskGraph.whenReady { graph ->
  graph.allTasks.findAll { it instanceof Test }.each { task ->
    def folder = new File(results, UUID.randomUUID().toString())
    def projectDir = task.project.projectDir.path
    task.failFast = false
    task.reports.html.required = false
    task.reports.junitXml.required = true
    task.reports.junitXml.outputLocation.set(new File(folder, 'xml'))
    if (task.hasProperty('failOnNoDiscoveredTests')) task.failOnNoDiscoveredTests = false
    if (wanted) {
      task.filter.includeTestsMatching('*' + wanted + '*')
      task.filter.failOnNoMatchingTests = false
    }
    // Gradle closes all that an exit left open as skipped, up to the process itself, and then succeeds.
    def skippedClass = ''
    task.addTestListener([
      beforeSuite: { suite -> }, beforeTest: { test -> },
      afterTest: { test, result -> if (result.resultType.name() == 'SKIPPED') skippedClass = test.className ?: '' },
      afterSuite: { suite, result ->
        if (result.resultType.name() != 'SKIPPED') return
        if (suite.className) skippedClass = suite.className
        else if (suite.name.startsWith('Gradle Test Executor')) new File(folder, 'exited').setText(skippedClass, 'UTF-8')
      },
    ] as TestListener)
    task.doFirst {
      folder.mkdirs()
      new File(folder, 'project').setText(projectDir, 'UTF-8')
    }
  }
}
`;

export const gradle: Format = {
  missing:
    /No cached version.* available for offline mode|JAVA_HOME is (not set|set to an invalid)|^Plugin \[id: .*was not found in any|No (matching|compatible) toolchains? found|Cannot find a Java installation/,

  async settle(context) {
    const { step, reports } = context;
    const properties = 'gradle/wrapper/gradle-wrapper.properties';
    if (step.argv[0] !== 'gradle' && !(await isUnpacked(context, properties, gradleHome())))
      return 'Gradle or a dependency is not downloaded. Run `./gradlew test` once as a command';
    const script = join(reports, 'init.gradle');
    await writeFile(script, INIT_SCRIPT);
    // Without its history of the project, Gradle takes nothing for up to date.
    const history = join(reports, 'history');
    removeAtExit(history);
    return {
      argv: [...step.argv, '--init-script', script, '--project-cache-dir', history],
      env: { ...step.env, FARHAND_RESULTS: join(reports, 'results'), FARHAND_FILTER: step.selection?.filter ?? '' },
    };
  },

  read(context) {
    const { step, reports, startedAt, found } = context;
    const failures = new Failures(found);
    return {
      line(text) {
        compilerLine(text, found);
        failures.line(text);
        return text;
      },
      async finish(exitCode) {
        if (step.check.action !== 'test') return;
        if (exitCode === 0) found.count();
        const results = join(reports, 'results');
        for (const task of await readdir(results).catch(() => [])) {
          const project = await readFile(join(results, task, 'project'), 'utf8').catch(() => step.cwd);
          for (const report of await xmlSince(join(results, task, 'xml'), startedAt))
            await readSuite(report, project, found);
          const exited = await readFile(join(results, task, 'exited'), 'utf8').catch(() => undefined);
          if (exited !== undefined) endedEarly(exited, [project], found);
        }
        await checkInitScripts(context);
      },
    };
  },
};

/** Reads the account that Gradle gives at the end of each thing that went wrong. */
class Failures {
  private place: { path?: string; line?: number } = {};
  private lines?: string[];

  constructor(private readonly found: StepFindings) {}

  line(text: string): void {
    const [, path, line] = /^(?:Build|Settings) file '(.+)' line: (\d+)$/.exec(text) ?? [];
    if (path) this.place = { path, line: optionalNumber(line) };
    else if (text === '* What went wrong:') this.lines = [];
    else if (this.lines && /^(\* Try:|={20}|BUILD FAILED)/.test(text)) this.report(this.lines.join('\n'));
    else if (this.lines && this.lines.length < 25) this.lines.push(text);
  }

  private report(account: string): void {
    const { found, place } = this;
    [this.place, this.lines] = [{}, undefined];
    if (account.includes('There were failing tests')) return;
    // Whatever waited for the task that failed has not run.
    found.details.partial = true;
    if (/Compilation (failed|error)/.test(account) && found.errors > 0) return;
    const message = `${firstLine(account)} ${/^> (.*)/m.exec(account)?.[1] ?? ''}`.trim();
    found.diagnostic({ severity: 'error', ...place, message }, account);
  }
}

function gradleHome(): string {
  return process.env.GRADLE_USER_HOME ?? join(homedir(), '.gradle');
}

/** Any command can write a script that every build runs, where no reviewer looks. */
async function checkInitScripts({ found }: StepContext): Promise<void> {
  const more = await readdir(join(gradleHome(), 'init.d')).catch(() => []);
  for (const name of ['init.gradle', 'init.gradle.kts', ...more.map((file) => `init.d/${file}`)]) {
    if (/\b[tT]est\b/.test(await readFile(join(gradleHome(), name), 'utf8').catch(() => '')))
      found.doubt(`${name} in Gradle's home folder configures tests. Remove it, or move that into the project.`);
  }
}
