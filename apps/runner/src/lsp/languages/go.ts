import { basename, dirname, join } from 'node:path';
import { findProgram } from '../../programs/find-program.js';
import type { Language } from './language.js';

export const go: Language = {
  name: 'go',
  command: ['gopls'],
  install: 'go install golang.org/x/tools/gopls@latest',
  languageIds: { '.go': 'go' },
  restartOn: /^go\.(mod|sum|work)$/,
  lineBreak: /\n/g,
  identifier: /^[\p{L}_][\p{L}\p{Nd}_]*$/u,
  ordersFileEvents: true,

  lacks: async ({ folders }) => ((await findProgram('go', folders)) ? undefined : 'go'),
  // On a busy machine it can miss for good a file that is deleted and made again.
  restartsOnDeletion: true,

  async setUp({ trusted, output }) {
    const options = { pullDiagnostics: true, symbolScope: 'workspace', symbolMatcher: 'caseInsensitive' };
    if (trusted) return { options };
    return {
      options,
      // go.mod can name another toolchain to fetch and run, and modules to fetch.
      env: { GOTOOLCHAIN: 'local', GOPROXY: 'off', GONOPROXY: 'none', GOPACKAGESDRIVER: 'off' },
      // Past any version manager's shim, which a file in the project could point elsewhere.
      firstOnPath: join(await output('go', 'env', 'GOROOT'), 'bin'),
    };
  },

  // A request waits for the workspace to load. A load that failed is shown as progress that does not end.
  observe(connection, readiness) {
    connection.onProgress((token, step) => {
      if (step.kind === 'begin' && step.title.startsWith('Error'))
        readiness.troubles.set(token, step.message ?? step.title);
      else if (step.kind === 'end') readiness.troubles.delete(token);
    });
  },

  // A module below the root is loaded once one of its files is open.
  async load(inquiry, paths) {
    const modules = inquiry.landmarks.filter((path) => basename(path) === 'go.mod').map(dirname);
    const innermostFirst = modules.toSorted((a, b) => b.length - a.length);
    const samples = new Map(paths.map((path) => [innermostFirst.find((dir) => path.startsWith(`${dir}/`)), path]));
    for (const path of samples.values()) await inquiry.openIfReadable(path);
  },
};
