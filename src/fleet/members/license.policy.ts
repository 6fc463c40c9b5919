import type { LicenseStatus } from '../../protocol/messages.js';
import type { Install } from './install.js';

export function licenseStatus(
  { status, licenseExpiresAt }: Pick<Install, 'status' | 'licenseExpiresAt'>,
  grace: number,
  now: number,
): LicenseStatus {
  if (status !== 'active') return 'suspended';
  if (licenseExpiresAt === null || now < licenseExpiresAt) return 'active';
  return now < licenseExpiresAt + grace ? 'grace' : 'expired';
}
