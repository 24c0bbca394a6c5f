export default {
  roots: ['<rootDir>/apps', '<rootDir>/libs', '<rootDir>/test'],
  testMatch: ['**/*.spec.ts'],
  testPathIgnorePatterns: ['/node_modules/', '<rootDir>/test/fixtures/'],
  modulePathIgnorePatterns: ['<rootDir>/test/fixtures/'],
  setupFilesAfterEnv: ['<rootDir>/test/support/clean-up.ts'],
  testSequencer: '<rootDir>/test/support/slowest-first.mjs',
  // The longest tests take about a minute, and a busy machine can double that.
  testTimeout: 240_000,
  // Tests mostly wait on the servers and runners they start, so a small machine gains from more workers than cores.
  maxWorkers: 4,
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    '^@farhand/([^/]+)$': '<rootDir>/libs/$1/src/index.ts',
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
  // Fastify's helpers require() these ESM-only packages, which Jest cannot do before Node 24.9.
  transformIgnorePatterns: ['/node_modules/(?!(.*/)?(path-to-regexp|cookie)/)'],
  transform: {
    '\\.[tj]s$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2023',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true },
        },
      },
    ],
  },
};
