import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import type { Format, StepContext } from './format.js';
import { xmlSince } from './junit.js';
import { compilerLine, endedEarly, isUnpacked, readSuite } from './jvm.js';

const TOTALS =
  /^(?:\[\w+\] )?Tests run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), Skipped: (\d{1,9})(, Flakes: \d+)?$/;
const FORK_ENDED = /The forked VM terminated without|There was an? (error|timeout)( or other error)? in the fork/;
const CHOOSES_TESTS = /<(test|skipTests|groups|excludedGroups|jvm|maven\.(?:test|main)\.skip[\w.]*|surefire\.[\w.]+)>/;

/** The step's `cache` holds each module's build folder. */
export const maven: Format = {
  missing:
    /^\[(ERROR|FATAL)\] .*in offline mode|JAVA_HOME.* is not defined correctly|release version \d+ not supported|invalid target release/,

  async settle(context) {
    const home = process.env.MAVEN_USER_HOME ?? join(homedir(), '.m2');
    if (context.step.argv[0] === 'mvn' || (await isUnpacked(context, '.mvn/wrapper/maven-wrapper.properties', home)))
      return {};
    return 'Maven or a dependency is not downloaded. Run `./mvnw test` once as a command';
  },

  read(context) {
    const { step, found } = context;
    const said = { passed: 0, failed: 0, skipped: 0 };
    let running: string | undefined;
    let lastFailed = 0;
    let hasCrashed = false;
    let isUnfinished = false;
    return {
      line(text) {
        compilerLine(text, found);
        if (text.startsWith('[INFO] Scanning for projects')) isUnfinished = true;
        else if (/^\[INFO\] BUILD (SUCCESS|FAILURE)/.test(text)) isUnfinished = false;
        // Told to go on after failed tests, Surefire also goes on after a process that ended early, and calls that one.
        const isUnexplained = text.startsWith('[ERROR] There are test failures') && lastFailed === 0;
        hasCrashed ||=
          isUnexplained || (FORK_ENDED.test(text) && /^(\[ERROR\]|org\.apache\.|\w*Exception |The )/.test(text));
        const [, started] = /^(?:\[INFO\] )?Running ([\w.$]+)$/.exec(text) ?? [];
        if (!hasCrashed && (started ?? text.includes('Time elapsed'))) running = started;
        const [run, failures = 0, errors = 0, skipped = 0] = TOTALS.exec(text)?.slice(1, 5).map(Number) ?? [];
        if (run !== undefined) {
          said.passed += run - failures - errors - skipped;
          lastFailed = failures + errors;
          said.failed += lastFailed;
          said.skipped += skipped;
        }
        // Maven goes on to other modules, so the failure of a goal that is no compiler's may stand alone.
        const [goal] = /(?<=^\[ERROR\] )Failed to execute goal (?!.*Compilation failure).*/.exec(text) ?? [];
        if (goal && !FORK_ENDED.test(goal)) found.diagnostic({ severity: 'error', message: goal });
        if (/^\[INFO\] .* \.* ?SKIPPED$/.test(text)) found.details.partial = true;
        return text;
      },

      async finish(exitCode) {
        if (step.check.action !== 'test') return;
        const modules = [step.cache ?? []].flat().map((build) => ({ build, dir: dirname(build) }));
        if (hasCrashed || (isUnfinished && exitCode === 0))
          endedEarly(
            running,
            modules.map(({ dir }) => dir),
            found,
          );
        if (exitCode === 0) found.count();
        for (const { build, dir } of modules) {
          for (const report of await xmlSince(join(build, 'surefire-reports'), context.startedAt))
            if (basename(report).startsWith('TEST-')) await readSuite(report, dir, found);
        }
        // A module may keep its reports elsewhere, or write none. Its failures still count.
        const { passed = 0, failed = 0, skipped = 0 } = found.tests ?? {};
        if (said.failed > failed) found.count({ failed: said.failed - failed });
        if (passed + skipped === 0 && said.passed > 0) found.count({ passed: said.passed, skipped: said.skipped });
        await checkSettings(context);
      },
    };
  },
};

/** Any command can write the home folder's settings, where no reviewer looks. */
async function checkSettings({ found }: StepContext): Promise<void> {
  const settings = await readFile(join(homedir(), '.m2/settings.xml'), 'utf8').catch(() => '');
  const [, property] = CHOOSES_TESTS.exec(settings.replace(/<!--[^]*?-->/g, '')) ?? [];
  if (property) found.doubt(`~/.m2/settings.xml sets ${property}, which decides what tests run. Remove it there.`);
}
