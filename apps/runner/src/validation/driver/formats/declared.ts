import { prepareToolchains } from './any-toolchain.js';
import { forgetSharedBuilds } from './cargo-caches.js';
import type { Format } from './format.js';
import { readTestCases, recordCase, xmlSince } from './junit.js';

/** A command from the project's checks file. Its JUnit XML counts only if this run wrote it. */
export const declared: Format = {
  prepare: prepareToolchains,
  read: (context) => ({
    async finish() {
      const { step, reports, startedAt, found } = context;
      await forgetSharedBuilds(context);
      const files = await xmlSince(step.junit ?? reports, startedAt);
      for (const file of files) {
        const cases = await readTestCases(file);
        if (cases) found.count();
        for (const test of cases ?? []) recordCase(test, found);
      }
      if ((step.junit ?? files[0]) && !found.tests) throw new Error('this run wrote no JUnit XML at the declared path');
    },
  }),
};
