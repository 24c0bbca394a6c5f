import { JobsModule } from '@farhand/jobs';
import { RunnersModule } from '@farhand/runners';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { CheckLedger } from './check-ledger.js';
import { CheckRun } from './check-run.entity.js';
import { Clearance } from './clearance.entity.js';
import { Clearances } from './clearances.js';
import { Checks } from './checks.js';
import { CargoCheck } from './tools/cargo-check.tool.js';
import { CargoFmt } from './tools/cargo-fmt.tool.js';
import { CargoTest } from './tools/cargo-test.tool.js';
import { GoTest } from './tools/go-test.tool.js';
import { ProjectValidate } from './tools/project-validate.tool.js';
import { ReadValidationSummary } from './tools/validation-summary.tool.js';
import { ValidationEvidence } from './validation-evidence.js';

const tools = [ProjectValidate, CargoFmt, CargoCheck, CargoTest, GoTest, ReadValidationSummary];

@Module({
  imports: [TypeOrmModule.forFeature([CheckRun, Clearance]), JobsModule, RunnersModule],
  providers: [CheckLedger, Checks, Clearances, ValidationEvidence, ...tools],
  exports: [ValidationEvidence],
})
export class ValidationModule {}
