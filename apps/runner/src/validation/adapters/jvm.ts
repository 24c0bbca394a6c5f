import type { Invocation } from '../driver/plan.js';
import { type Place, type StepRequest, unsupported } from './adapter.js';

export const JVM_SOURCES = /\.(java|kts?|scala|groovy)$/;

export async function hasTestSources({ source, dir }: Place): Promise<boolean> {
  return (await source.pathsUnder(dir)).some(
    (path) => JVM_SOURCES.test(path) && /(^|\/)(tests?|src\/\w+Test)\//.test(path),
  );
}

/** Refuses what neither Maven nor Gradle can do. */
export function checkRequest(tool: string, { request: { action, filter }, targets }: StepRequest): void {
  if (action !== 'test' && action !== 'check')
    throw unsupported(`${tool} has no ${action} of its own.`, 'Declare the check in .farhand/checks.toml.');
  if (targets.length > 0)
    throw unsupported(`${tool} cannot select tests by file.`, "Use the class's name as a filter.");
  if (filter !== undefined && !/^[\p{L}\p{N}_]+$/u.test(filter)) {
    throw unsupported(
      `${tool} would read the filter ${JSON.stringify(filter)} as a pattern.`,
      "Give one part of a class's or method's name, in letters, digits and _.",
    );
  }
}

/** The project's wrapper if it has one, with the installed tool for when the wrapper would have to download it. */
export async function throughWrapper(
  { source, dir }: Place,
  wrapper: string,
  installed: Invocation,
): Promise<Invocation> {
  if (!(await source.hasAny(dir, [wrapper]))) return installed;
  // Archives and some disks lose the permission to execute.
  const shell = /^#!.*bash/.test((await source.text(dir, wrapper)) ?? '') ? 'bash' : 'sh';
  const argv = [shell, `./${wrapper}`, ...installed.argv.slice(1)];
  return { ...installed, argv, command: installed.command.replace(/^\S+/, `./${wrapper}`), otherwise: installed };
}

/** The lines of each of these files that exists, without blank lines and comments. */
export async function settingsIn({ source, dir }: Place, names: string[]): Promise<Record<string, string[]>> {
  const files = Object.entries(await source.contents(dir, names));
  return Object.fromEntries(
    files.map(([path, text]) => [path, text.split('\n').filter((line) => !/^\s*(#|$)/.test(line))]),
  );
}

/** JUnit's own settings can switch off conditions, and load extensions that skip tests. */
export async function junitSettings({ source, dir }: Place): Promise<Record<string, string[]>> {
  const paths = (await source.pathsUnder(dir)).filter((path) =>
    /(^|\/)src\/.*(junit-platform\.properties|META-INF\/services\/org\.(junit|testng)\.[\w.]+)$/.test(path),
  );
  return settingsIn({ source, dir: '.' }, paths);
}
