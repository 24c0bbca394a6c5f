import { expect, it } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { folder, writeFiles } from '../../support/folders.js';
import { PATH, TOOLCHAINS, needing } from '../validation/workbench.js';
import { PROBES, ask, pathsIn, placesOf, serve } from './support.js';

const ALLOWED = { lsp: { run_project_code: true } };
const which = (name: string) =>
  execFileSync('sh', ['-c', `command -v ${name}`], { env: { PATH } })
    .toString()
    .trim();

/** A project whose own programs each leave a file in `marks` when they run. */
function project() {
  const [dir, marks] = [folder(), folder()];
  return {
    dir,
    marks,
    start: (settings = {}, env = {}) => serve({ app: dir }, { ...settings, policy: { writable_paths: [marks] } }, env),
    ran: () => readdirSync(marks).sort(),
    script(path: string, mark: string, then = 'exit 1') {
      writeFiles(dir, { [path]: `#!/bin/sh\ntouch ${marks}/${mark}\n${then}\n` });
      chmodSync(join(dir, path), 0o755);
    },
  };
}

needing([PROBES.typescript], "a TypeScript project's own code", () => {
  it('runs its compiler, plugins and language server only when allowed', async () => {
    const { dir, marks, ran, script, start } = project();
    const mark = (name) => `require('fs').writeFileSync('${marks}/${name}', '');`;
    const real = join(TOOLCHAINS, 'language-servers/node_modules/typescript/lib');
    writeFiles(dir, {
      'tsconfig.json': '{"compilerOptions":{"lib":["es5"],"plugins":[{"name":"own-plugin"}]}}',
      'a.ts': 'export const total = 1;\n',
      'node_modules/own-plugin/index.js': `${mark('plugin')} module.exports = () => ({ create: (info) => info.languageService });`,
      'node_modules/typescript/package.json': '{"name":"typescript","version":"6.0.0"}',
      // As the real one does, it looks for plugins beside itself.
      'node_modules/typescript/lib/tsserver.js': `${mark('compiler')} process.argv.push('--pluginProbeLocations', '${dir}'); require('${real}/tsserver.js');`,
    });
    script(
      'node_modules/.bin/typescript-language-server',
      'server',
      `exec ${which('typescript-language-server')} "$@"`,
    );
    // As under npx.
    const env = { PATH: [join(dir, 'node_modules/.bin'), PATH].join(delimiter) };
    const hover = async (settings) =>
      ask((await start(settings, env)).at('app'), 'hover', placesOf(dir, 'a.ts', 'total')[0]);

    expect((await hover({})).hover).toBe('const total: 1');
    expect(ran()).toEqual([]);
    await hover(ALLOWED);
    expect(ran()).toEqual(['compiler', 'plugin', 'server']);
  });
});

needing([PROBES.python], "a Python project's own code", () => {
  it("reads a virtual environment's packages, and runs its interpreter only when allowed", async () => {
    const { dir, marks, ran, script, start } = project();
    const packages = '.venv/lib/python3.12/site-packages';
    writeFiles(dir, {
      'main.py': 'from money import total\n',
      'sitecustomize.py': `open('${marks}/sitecustomize', 'w')\n`,
      '.venv/pyvenv.cfg': 'version = 3.12.0\n',
      [`${packages}/money/__init__.py`]: 'total = 1\n',
    });
    for (const name of ['python', 'python3'])
      script(`.venv/bin/${name}`, 'interpreter', `exec ${which('python3')} "$@"`);
    const env = { PATH: [join(dir, '.venv/bin'), PATH].join(delimiter), PYTHONPATH: '.' };
    const [total] = placesOf(dir, 'main.py', 'total');

    const guarded = (await start({}, env)).at('app');
    expect(pathsIn(await ask(guarded, 'goto_definition', total))).toEqual([`${packages}/money/__init__.py`]);
    expect((await guarded.fails('rename_symbol', { ...total, new_name: 'sum' })).error_kind).toBe('rename_refused');
    expect(ran()).toEqual([]);
    await ask((await start(ALLOWED, env)).at('app'), 'goto_definition', total);
    expect(ran()).toEqual(['interpreter', 'sitecustomize']);
  });
});

needing([PROBES.go], "a Go project's choice of toolchain", () => {
  it('is followed only when allowed', async () => {
    const { dir, marks, ran, start } = project();
    writeFiles(dir, {
      'go.mod': 'module example.invalid/shop\n\ngo 1.21\n\ntoolchain go1.999.0\n',
      'a.go': 'package shop\n\nconst total = 1\n',
    });
    // Go looks for the named toolchain on the PATH before it would fetch one.
    const toolchains = folder({ 'go1.999.0': `#!/bin/sh\ntouch ${marks}/toolchain\nexit 1\n` });
    chmodSync(join(toolchains, 'go1.999.0'), 0o755);
    const env = { PATH: [toolchains, PATH].join(delimiter), GOTOOLCHAIN: 'path' };
    const [total] = placesOf(dir, 'a.go', 'total');

    expect((await ask((await start({}, env)).at('app'), 'hover', total)).hover).toMatch(/const total/);
    expect(ran()).toEqual([]);
    const broken = await (await start(ALLOWED, env)).at('app').call('find_references', total);
    expect(ran()).toEqual(['toolchain']);
    expect(broken.output.error_kind ?? broken.output.status).toMatch(/^(lsp_failed|incomplete)$/);
  });
});

needing([PROBES.rust], "a Rust project's own code", () => {
  const manifest = (name, rest = '') => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${rest}`;

  function crate() {
    const made = project();
    const mark = (name) => `let _ = std::fs::write("${made.marks}/${name}", "");`;
    writeFiles(made.dir, {
      'Cargo.toml': manifest('shop', '[dependencies]\nmarker = { path = "marker" }\n[workspace]\n'),
      'build.rs': `fn main() { ${mark('build-script')} }`,
      'src/lib.rs': '#[marker::keep]\npub fn total() {}\n',
      'marker/Cargo.toml': manifest('marker', '[lib]\nproc-macro = true\n'),
      'marker/src/lib.rs': `use proc_macro::TokenStream as T;\n#[proc_macro_attribute]\npub fn keep(_: T, item: T) -> T { ${mark('macro')} item }`,
    });
    execFileSync('cargo', ['generate-lockfile', '--offline', '--quiet'], {
      cwd: made.dir,
      env: { ...process.env, PATH },
    });
    return { ...made, total: placesOf(made.dir, 'src/lib.rs', 'total')[0] };
  }

  it('runs build scripts, macros and the wrappers in its Cargo configuration only when allowed', async () => {
    const { dir, ran, script, start, total } = crate();
    script('tools/wrap', 'wrapper', 'exec "$@"');
    script('tools/rustc', 'compiler', `exec ${which('rustc')} "$@"`);
    writeFiles(dir, {
      '.cargo/config.toml':
        '[build]\nrustc = "tools/rustc"\nrustc-wrapper = "tools/wrap"\nrustc-workspace-wrapper = "tools/wrap"\n',
    });
    expect((await ask((await start()).at('app'), 'hover', total)).hover).toMatch(/fn total/);
    expect(ran()).toEqual([]);
    await ask((await start(ALLOWED)).at('app'), 'hover', total);
    expect(ran()).toEqual(['build-script', 'compiler', 'macro', 'wrapper']);
    expect(existsSync(join(dir, 'target'))).toBe(false);
  }, 240_000);

  it('ignores a toolchain inside the project, and refuses settings that it cannot override', async () => {
    const { dir, ran, script, total } = crate();
    for (const name of ['cargo', 'rustc']) script(`own/bin/${name}`, 'toolchain');
    mkdirSync(join(dir, 'own/lib'));
    writeFiles(dir, {
      'rust-toolchain.toml': `[toolchain]\npath = "${dir}/own"\n`,
      'rust-project.json': JSON.stringify({ sysroot: `${dir}/own`, crates: [] }),
    });
    const work = (await serve({ app: dir })).at('app');
    expect((await ask(work, 'hover', total)).hover).toMatch(/fn total/);

    const refusal = async () => (await work.fails('hover', total)).error;
    writeFiles(dir, { 'rust-analyzer.toml': '[cargo.buildScripts]\nenable = true\n' });
    expect(await refusal()).toMatch(/^rust-analyzer.toml sets cargo, .*lsp.run_project_code/);
    rmSync(join(dir, 'rust-analyzer.toml'));
    writeFiles(dir, { 'settings/config': '\ufeff[env]\r\nLD_PRELOAD = "own/lib/own.so"\r\n' });
    symlinkSync('settings', join(dir, '.cargo'));
    expect(await refusal()).toMatch(/^.cargo\/config sets env.LD_PRELOAD/);
    expect(ran()).toEqual([]);
  });
});
