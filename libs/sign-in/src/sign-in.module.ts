import { AuditModule } from '@farhand/audit';
import { IdentityModule } from '@farhand/identity';
import { ToolingModule } from '@farhand/tooling';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Attempts } from './attempts.js';
import { ConsoleCallers } from './console-callers.js';
import { Cookies } from './cookies.js';
import { Links } from './links.js';
import { OidcAccounts } from './oidc/oidc-accounts.js';
import { OidcIdentity } from './oidc/oidc-identity.entity.js';
import { OidcController } from './oidc/oidc.controller.js';
import { TeamProvider } from './oidc/team-provider.js';
import { PasswordController } from './passwords/password.controller.js';
import { Password } from './passwords/password.entity.js';
import { Passwords } from './passwords/passwords.js';
import { SetupController } from './setup.controller.js';
import { SignInController } from './sign-in.controller.js';
import { SignIn } from './sign-in.entity.js';
import { SignIns } from './sign-ins.js';
import { TerminalCode } from './terminal-code.js';

@Module({
  imports: [TypeOrmModule.forFeature([SignIn, Password, OidcIdentity]), AuditModule, IdentityModule, ToolingModule],
  controllers: [SetupController, SignInController, PasswordController, OidcController],
  providers: [Attempts, ConsoleCallers, Cookies, Links, OidcAccounts, Passwords, SignIns, TeamProvider, TerminalCode],
  exports: [Links, SignIns],
})
export class SignInModule {}
