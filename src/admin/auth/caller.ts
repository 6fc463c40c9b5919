export const ROLES = ['admin', 'viewer'] as const;

/** A `viewer` changes nothing. */
export type Role = (typeof ROLES)[number];

export interface Caller {
  /** As the audit log names them. */
  name: string;
  role: Role;
  via: 'password' | 'token' | 'guard';
}

export function may(caller: Caller, role: Role): boolean {
  return caller.role === 'admin' || role === 'viewer';
}
