import { afterAll, expect } from '@jest/globals';
import { removeFolders } from './folders.js';
import { auditedFollowUps } from './follow-ups.js';
import { stopProcesses } from './processes.js';

afterAll(async () => {
  await stopProcesses();
  const faultyFollowUps = auditedFollowUps().filter(({ fault }) => fault);
  removeFolders();
  expect(faultyFollowUps).toEqual([]);
});
