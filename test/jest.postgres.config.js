import all from '../jest.config.js';

export default {
  ...all,
  rootDir: '..',
  globalSetup: '<rootDir>/test/support/on-postgres.mjs',
  globalTeardown: '<rootDir>/test/support/on-postgres.mjs',
};
