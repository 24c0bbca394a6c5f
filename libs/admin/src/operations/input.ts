import { foldName } from '@farhand/identity';
import { DomainError, clip } from '@farhand/protocol';
import { type Type, applyDecorators } from '@nestjs/common';
import { Transform, plainToInstance } from 'class-transformer';
import { IsInt, IsString, Matches, Max, MaxLength, Min, ValidateIf, validateSync } from 'class-validator';
import { z } from 'zod';

const Scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
// class-transformer would recurse as deep as a body nests.
const Flat = z.record(z.string(), z.union([Scalar, z.array(Scalar)]));

export function parseInput<Input extends object>(dto: Type<Input>, given: unknown): Input {
  const refuse = (problem: string): DomainError =>
    new DomainError('invalid_arguments', `${problem}.`, '/api/admin/openapi.json describes the fields.');
  const flat = Flat.safeParse(given);
  if (!flat.success) throw refuse('The body must be a JSON object of plain values and lists');
  const input = plainToInstance(dto, flat.data);
  const errors = validateSync(input, { whitelist: true, forbidNonWhitelisted: true, stopAtFirstError: true });
  if (errors.length === 0) return input;
  const problems = errors.slice(0, 5).map(({ property, value, constraints = {} }) => {
    if ('whitelistValidation' in constraints) return `${JSON.stringify(clip(property, 40))} is not a field here`;
    return value === undefined ? `${property} is missing` : Object.values(constraints).join(', ');
  });
  throw refuse(problems.join('; '));
}

/** Unlike `IsOptional`, it does not let null through. */
export const MayBeLeftOut = (): PropertyDecorator => ValidateIf((_, value) => value !== undefined);

export function FromText(convert: (text: string) => unknown): PropertyDecorator {
  return Transform(({ value }: { value: unknown }) => (typeof value === 'string' ? convert(value) : value));
}

export const Folded = (): PropertyDecorator => FromText(foldName);

export function IsLine(maxLength: number): PropertyDecorator {
  const oneLine = Matches(/^\P{Cc}+$/u, { message: '$property must be one line of text' });
  return applyDecorators(IsString(), MaxLength(maxLength), oneLine);
}

export const IsWholeNumber = (min: number, max: number): PropertyDecorator =>
  applyDecorators(IsInt(), Min(min), Max(max));

export const IsClientId = (): PropertyDecorator =>
  Matches(/^\w[\w.-]{0,63}$/, { message: '$property must be 1 to 64 letters, digits, dots, "-" or "_"' });
