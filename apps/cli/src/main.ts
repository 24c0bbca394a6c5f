#!/usr/bin/env node
import { DomainError, VERSION, trustMachineAuthorities } from '@farhand/protocol';
import { Command } from 'commander';
import { addAdminCommands } from './admin/admin.command.js';
import { addBackupCommands } from './commands/backup.command.js';
import { addConnectCommand } from './commands/connect.command.js';
import { addRunnerCommand } from './commands/runner.command.js';
import { addServerCommand } from './commands/server.command.js';
import { addShareCommand } from './commands/share.command.js';
import { addSkillCommand } from './commands/skill.command.js';
import { addVerifyCommand } from './commands/verify.command.js';
import { addDoctorCommand } from './doctor/doctor.command.js';
import { addServiceCommand } from './service/service.command.js';
import { NEEDS_A_PERSON } from './service/service.js';
import { addInstallSqliteCommand } from './sqlite/install-sqlite.command.js';
import { addWorkflowCommands } from './workflow/workflow.command.js';

const program = new Command('farhand')
  .description('Let ChatGPT, Claude and IDE agents work in your repositories.')
  .version(VERSION)
  .showHelpAfterError('Add --help for the options.');

for (const add of [
  addShareCommand,
  addServerCommand,
  addConnectCommand,
  addRunnerCommand,
  addVerifyCommand,
  addSkillCommand,
  addAdminCommands,
  addBackupCommands,
  addDoctorCommand,
  addInstallSqliteCommand,
  addServiceCommand,
  addWorkflowCommands,
])
  add(program);

trustMachineAuthorities();

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof DomainError ? `farhand: ${error.explanation}` : error);
  process.exit(error instanceof DomainError && error.kind !== 'service_unavailable' ? NEEDS_A_PERSON : 1);
}
