import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { folder, git, writeFiles } from './folders.js';

/** Records each call, and keeps pull requests as a signed-in `gh` would. It knows only the host forge.test. */
const GH = `#!/usr/bin/env node
const fs = require('node:fs');
const file = __dirname + '/state.json';
const state = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : { calls: [], requests: [] };
const args = process.argv.slice(2);
const flag = (name) => args.find((arg) => arg.startsWith('--' + name + '='))?.slice(name.length + 3);
const body = () => fs.readFileSync(0, 'utf8');
state.calls.push(args);
if (args[0] === 'auth') process.exitCode = flag('hostname') === 'forge.test' ? 0 : 1;
if (args[1] === 'list') console.log(JSON.stringify(state.requests.filter(({ repo, head }) => repo === flag('repo') && head === flag('head'))));
if (args[1] === 'edit') state.requests.find(({ url }) => url === args[2]).body = body();
if (args[1] === 'create') {
  const url = 'https://' + flag('repo') + '/pull/' + (state.requests.length + 1);
  state.requests.push({ url, repo: flag('repo'), head: flag('head'), base: flag('base'), title: flag('title'), body: body(), isCrossRepository: false });
  console.log(url);
}
fs.writeFileSync(file, JSON.stringify(state));
`;

/** A forge of bare repositories in a folder. `env` makes it that of a runner's owner, whose Git never leaves this machine. */
export function localForge(path = process.env.PATH) {
  const [root, bin] = [folder(), folder({ gh: GH, 'package.json': '{}' })];
  chmodSync(join(bin, 'gh'), 0o755);
  const settings = `[url "file://${root}/"]\n${['forge.test', 'gitlab.test'].map((host) => `insteadOf = https://${host}/\n`).join('')}`;
  const stateFile = join(bin, 'state.json');
  const state = () =>
    existsSync(stateFile) ? JSON.parse(readFileSync(stateFile, 'utf8')) : { calls: [], requests: [] };
  let count = 0;
  return {
    env: {
      HOME: folder({ '.gitconfig': settings }),
      XDG_CONFIG_HOME: undefined,
      GIT_CONFIG_GLOBAL: undefined,
      PATH: [bin, path].join(delimiter),
    },
    calls: (): string[][] => state().calls,
    /** Makes an empty repository, which Git finds at `address`. */
    create(host = 'forge.test') {
      const name = `acme/shop${++count}`;
      const bare = join(root, `${name}.git`);
      git(root, 'init', '--quiet', '--bare', '--initial-branch=main', bare);
      const requests = () => state().requests.filter(({ repo }) => repo === `${host}/${name}`);
      const addToRequest = (words: string) => {
        const all = state();
        all.requests.find(({ url }) => url === requests()[0].url).body += words;
        writeFiles(bin, { 'state.json': JSON.stringify(all) });
      };
      return { bare, name, address: `https://${host}/${name}.git`, url: `file://${bare}`, requests, addToRequest };
    },
    /** Gives a repository an origin that has its main branch. */
    host(dir: string, host?: string) {
      const remote = this.create(host);
      git(dir, 'push', '--quiet', '--no-verify', remote.bare, 'main');
      git(dir, 'remote', 'add', 'origin', remote.address);
      git(dir, 'update-ref', 'refs/remotes/origin/main', 'main');
      return remote;
    },
  };
}
