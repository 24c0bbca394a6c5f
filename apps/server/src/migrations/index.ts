import { Core1798200000001 } from './0001-core.js';
import { Artifacts1798200000002 } from './0002-artifacts.js';
import { Jobs1798200000003 } from './0003-jobs.js';
import { Validation1798200000004 } from './0004-validation.js';
import { Review1798200000005 } from './0005-review.js';
import { Teams1798200000006 } from './0006-teams.js';
import { SignIn1798200000007 } from './0007-sign-in.js';
import { OAuth1798200000008 } from './0008-oauth.js';
import { Messages1798200000009 } from './0009-messages.js';
import { Goals1798200000010 } from './0010-goals.js';
import { Approvals1798200000011 } from './0011-approvals.js';
import { Workflows1798200000013 } from './0013-workflows.js';
import { Replicas1798200000014 } from './0014-replicas.js';
import { UnreleasedBaselines1798200000015 } from './0015-unreleased-baselines.js';
import { CommandPrefixes1798200000016 } from './0016-command-prefixes.js';
import { JobObstacles1798200000017 } from './0017-job-obstacles.js';
import { JobLosses1798200000018 } from './0018-job-losses.js';
import { Clearances1798200000019 } from './0019-clearances.js';
import { Revisions1798200000020 } from './0020-revisions.js';
import { Screenshots1798200000021 } from './0021-screenshots.js';
import { ReviewedVersions1798200000022 } from './0022-reviewed-versions.js';
import { Expiry1798200000024 } from './0024-expiry.js';
import { AuditActions1798200000025 } from './0025-audit-actions.js';
import { WorkflowExits1798200000026 } from './0026-workflow-exits.js';

/** TypeORM orders these by the number that ends each name. Never edit one that has been released: add another. */
export const MIGRATIONS = [
  Core1798200000001,
  Artifacts1798200000002,
  Jobs1798200000003,
  Validation1798200000004,
  Review1798200000005,
  Teams1798200000006,
  SignIn1798200000007,
  OAuth1798200000008,
  Messages1798200000009,
  Goals1798200000010,
  Approvals1798200000011,
  Workflows1798200000013,
  Replicas1798200000014,
  UnreleasedBaselines1798200000015,
  CommandPrefixes1798200000016,
  JobObstacles1798200000017,
  JobLosses1798200000018,
  Clearances1798200000019,
  Revisions1798200000020,
  Screenshots1798200000021,
  ReviewedVersions1798200000022,
  Expiry1798200000024,
  AuditActions1798200000025,
  WorkflowExits1798200000026,
];
