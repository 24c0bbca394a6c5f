import { AuditModule } from '@farhand/audit';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Authenticator } from './authenticator.js';
import { OneTimeCode } from './codes/one-time-code.entity.js';
import { OneTimeCodes } from './codes/one-time-codes.js';
import { Denials } from './denials.js';
import { HttpRefusals } from './http-refusals.js';
import { Revocations } from './revocations.js';
import { TokenExpiry } from './tokens/token-expiry.js';
import { Token } from './tokens/token.entity.js';
import { Tokens } from './tokens/tokens.js';
import { User } from './users/user.entity.js';
import { Users } from './users/users.js';

const SERVICES = [Authenticator, Denials, HttpRefusals, OneTimeCodes, Revocations, Tokens, Users];

@Module({
  imports: [TypeOrmModule.forFeature([User, Token, OneTimeCode]), AuditModule],
  providers: [...SERVICES, TokenExpiry],
  exports: SERVICES,
})
export class IdentityModule {}
