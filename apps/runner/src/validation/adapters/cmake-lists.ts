import { posix } from 'node:path';
import type { Place } from './adapter.js';

const TOKEN = /#\[(=*)\[[^]*?\]\1\]|#.*|\[(=*)\[[^]*?\]\2\]|"(?:[^"\\]|\\[^])*"|[()]|(?:[^\s()#"\\]|\\[^])+/g;
const OPENS = /^(if|foreach|while|function|macro|block)$/;
/** What a build leaves in the project, and other people's code. */
const NOT_OURS = /(^|\/)(CMakeFiles|_deps|third_party|node_modules|vendor)\/|(^|\/)CTestTestfile\.cmake$/;

export interface Command {
  path: string;
  /** In lower case. */
  name: string;
  args: string[];
  /** The commands that open the blocks around it, outermost first. An `else` is added to its `if`. */
  blocks: Pick<Command, 'name' | 'args'>[];
}

/** The commands in all of a project's CMake files. */
export function commandsOf({ source, dir }: Place): Promise<Command[]> {
  return source.once(`cmake ${dir}`, async () => {
    const paths = (await source.pathsUnder(dir)).filter(
      (path) => /(^|\/)CMakeLists\.txt$|\.cmake(\.in)?$/.test(path) && !NOT_OURS.test(posix.relative(dir, path)),
    );
    return Object.entries(await source.contents('.', paths.sort())).flatMap(([path, text]) => parse(path, text));
  });
}

function parse(path: string, text: string): Command[] {
  const commands: Command[] = [];
  const blocks: Command['blocks'] = [];
  let [name, args, depth] = ['', [] as string[], 0];
  for (const [token] of text.matchAll(TOKEN)) {
    if (token.startsWith('#')) continue;
    if (token === '(' && depth++ === 0) args = [];
    else if (depth === 0) name = token.toLowerCase();
    else if (token !== ')' || --depth > 0) args.push(token.replace(/^"([^\s"]+)"$/, '$1'));
    else if (OPENS.test(name)) {
      if (name === 'function' || name === 'macro') commands.push({ path, name, args, blocks: [...blocks] });
      blocks.push({ name, args });
    } else if (name.startsWith('end') && OPENS.test(name.slice('end'.length))) blocks.pop();
    else if (/^else(if)?$/.test(name))
      blocks.push({ name: 'if', args: [...(blocks.pop()?.args ?? []), name, ...args] });
    else commands.push({ path, name, args, blocks: [...blocks] });
  }
  return commands;
}
