import type { InstallInfo } from '../../fleet/views/install.view.js';
import { Action, type FieldValues } from '../ui/forms.js';

/** Fields under a key of the operation's input. */
export const within = (key: string, fields: FieldValues): FieldValues =>
  Object.fromEntries(Object.entries(fields).map(([name, value]) => [`${key}.${name}`, value]));

/** The settings that many installs can share, as one has them, or empty. */
export function sharedSettings(install?: InstallInfo): FieldValues {
  const { ring, server, timeZone, maintenanceWindow, pinnedVersion, autoUpdate, probe, tags } = install ?? {};
  const licenseExpiresAt = install?.licenseExpiresAt?.toISOString();
  const backups = install && install.backups !== false;
  return {
    ring,
    server,
    timeZone,
    maintenanceWindow,
    pinnedVersion,
    licenseExpiresAt,
    autoUpdate,
    backups,
    probe,
    tags,
  };
}

/** What can be done to one install, or with none to those that are ticked. */
export function InstallActions({ install, rings }: { install?: InstallInfo; rings: string[] }) {
  const target = install ? { values: { ids: [install.id] } } : { forSelection: true };
  const own = install && { name: install.name, url: install.url, nudgeUrl: install.nudgeUrl };
  const allows = (status: InstallInfo['status']) => !install || install.status === status;
  // Ticked installs may be out of sight, so nothing is done to them without saying how many they are.
  const forMany = (explanation: string) => (install ? undefined : explanation);
  return (
    <>
      <Action
        operation="editInstalls"
        {...target}
        label="Edit"
        changesOnly
        choices={{ 'changes.ring': rings }}
        fields={within('changes', { ...own, ...sharedSettings(install) })}
        explanation={forMany('What is left empty stays as it is.')}
      />
      {allows('active') && (
        <Action
          operation="backUpInstalls"
          {...target}
          label="Back up now"
          explanation={forMany('They join the line, under the usual caps.')}
        />
      )}
      <Action
        operation="retryInstalls"
        {...target}
        label="Retry"
        explanation="Backoffs are forgotten, and skipped or rolled-back versions are offered again."
      />
      <Action
        operation="skipVersion"
        {...target}
        label="Skip a version"
        fields={{ version: null }}
        explanation="It is not offered, and no ring waits for it."
      />
      {allows('active') && (
        <Action
          operation="suspendInstalls"
          {...target}
          label="Suspend"
          explanation="A suspended install still checks in, and gets no orders."
        />
      )}
      {allows('suspended') && (
        <Action
          operation="unsuspendInstalls"
          {...target}
          label="Unsuspend"
          explanation={forMany('They get orders again.')}
        />
      )}
      {install?.status !== 'revoked' && (
        <Action
          operation="revokeInstalls"
          {...target}
          label="Revoke"
          kind="danger"
          explanation="Keys end at once. Only a new key lets an install back in."
        />
      )}
      <Action
        operation="removeInstalls"
        {...target}
        label="Remove"
        kind="danger"
        explanation="The record, keys and orders are deleted for good. The audit log keeps its entries."
      />
    </>
  );
}
