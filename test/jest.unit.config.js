// The specs beside the source. They need no build and start no server; one that does belongs in test/e2e.
import all from '../jest.config.js';

export default {
  ...all,
  rootDir: '..',
  roots: ['<rootDir>/apps', '<rootDir>/libs'],
  // These never wait, so more workers than cores would only slow them.
  maxWorkers: '100%',
};
