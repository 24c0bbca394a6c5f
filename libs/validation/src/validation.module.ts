import { JobsModule } from '@farhand/jobs';
import { RunnersModule } from '@farhand/runners';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { CandidateChecks } from './candidate-checks.js';
import { CheckLedger } from './check-ledger.js';
import { CheckRun } from './check-run.entity.js';
import { Checks } from './checks.js';
import { Clearance } from './clearance.entity.js';
import { Clearances } from './clearances.js';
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
  providers: [CandidateChecks, CheckLedger, Checks, Clearances, ValidationEvidence, ...tools],
  exports: [CandidateChecks, Clearances, ValidationEvidence],
})
export class ValidationModule {}
