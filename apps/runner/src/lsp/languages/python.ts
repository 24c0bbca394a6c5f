import { basename, join } from 'node:path';
import { findProgram } from '../../programs/find-program.js';
import type { Language, Surroundings } from './language.js';

const MAX_LOADED_FILES = 200;

export const python: Language = {
  name: 'python',
  command: ['pyright-langserver', '--stdio'],
  install: 'npm install --global pyright',
  languageIds: { '.py': 'python', '.pyi': 'python' },
  restartOn: /^(pyrightconfig\.json|pyproject\.toml|site-packages)$/,
  identifier: /^[\p{ID_Start}_]\p{ID_Continue}*$/u,
  renamesOnlyIncluded: true,

  async setUp(surroundings) {
    const { root, landmarks, trusted } = surroundings;
    const packages = landmarks.filter((path) => basename(path) === 'site-packages').map((path) => join(root, path));
    const ownPython =
      trusted &&
      (await findProgram(
        'python',
        packages.map((path) => join(path, '../../../bin')),
      ));
    // Reading a virtual environment's packages needs neither its interpreter nor its .pth files, which are code.
    const analysis = { autoSearchPaths: true, extraPaths: ownPython ? [] : packages };
    return {
      settings: { python: { pythonPath: ownPython || (await machinePython(surroundings)), analysis } },
    };
  },

  // It searches what the project's configuration includes, often not the tests, and open files.
  async load(inquiry, paths) {
    if (!inquiry.landmarks.some((path) => /^(pyrightconfig\.json|pyproject\.toml)$/.test(path))) return;
    for (const path of paths.slice(0, MAX_LOADED_FILES)) await inquiry.openIfReadable(path);
  },

  // Until it has listed the project's files it searches only the open ones, and only its log tells when that is.
  observe(connection, readiness) {
    readiness.begin('listing');
    connection.on('window/logMessage', ({ message }) => {
      if (/^(Found \d+|No) source files?/.test(message)) readiness.end('listing');
    });
  },
};

/** The interpreter itself: a version manager's shim would let a file in the project choose another. */
async function machinePython({ folders, output }: Surroundings): Promise<string | undefined> {
  const program = (await findProgram('python3', folders)) ?? (await findProgram('python', folders));
  return program && output(program, '-I', '-c', 'import sys; print(sys.executable)');
}
