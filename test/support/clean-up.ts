import { afterAll } from '@jest/globals';
import { removeFolders } from './folders.js';
import { stopProcesses } from './processes.js';

afterAll(async () => {
  await stopProcesses();
  removeFolders();
});
