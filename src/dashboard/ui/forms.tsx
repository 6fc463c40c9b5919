import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';
import { type InputOf, type OperationName, OPERATIONS } from '../../admin/api/admin.service.js';
import { fieldOf } from '../../admin/api/input-schema.js';
import { may } from '../../admin/auth/caller.js';
import { FIELD_TEXTS } from './field-texts.js';
import { words } from './format.js';
import { useView } from './view.js';

/** The inputs to ask for, each with its present value. */
export type FieldValues = Record<string, string | number | boolean | string[] | null | undefined>;

interface FormProps<Name extends OperationName> {
  operation: Name;
  /** The part of the input that the page fixes. */
  values?: Partial<InputOf<Name>>;
  fields?: FieldValues;
  /** For fields that are picked from a list which only the page knows. */
  choices?: Record<string, string[]>;
  /** Sends only the fields that were changed. */
  changesOnly?: boolean;
  /** Applies to the installs that are ticked on the page. */
  forSelection?: boolean;
  children?: ComponentChildren;
}

export const useMay = (operation: OperationName) => may(useView().caller, OPERATIONS[operation].role);

export const actionOf = (operation: OperationName) => `form?operation=${operation}`;

export function Form<Name extends OperationName>(props: FormProps<Name> & { intro?: ComponentChildren }) {
  const { operation, values = {}, fields, choices, changesOnly, forSelection, intro, children } = props;
  return (
    <form
      method="post"
      action={actionOf(operation)}
      data-values={JSON.stringify(values)}
      data-changes-only={changesOnly}
      data-for-selection={forSelection}
    >
      {intro}
      {fields && (
        <div class="fields">
          {Object.entries(fields).map(([path, value]) => (
            <Field {...{ operation, path, value }} choices={choices?.[path]} />
          ))}
        </div>
      )}
      {children}
    </form>
  );
}

/** The control follows from the type that the operation takes. */
function Field({
  operation,
  path,
  value,
  choices: given,
}: {
  operation: OperationName;
  path: string;
  value: FieldValues[string];
  choices: string[] | undefined;
}) {
  const field = fieldOf(OPERATIONS[operation], path)!;
  const name = path.split('.').at(-1)!;
  const { label = words(name), hint, lines } = FIELD_TEXTS[name] ?? {};
  const id = useId();
  const text = [value ?? []].flat().join('\n');
  const choices = given ?? (field.types.includes('boolean') ? ['true', 'false'] : field.choices);
  const common = {
    id,
    name: path,
    required: field.required && !lines,
    disabled: !useMay(operation),
    'aria-describedby': hint && `${id}-hint`,
  };
  const fallback = field.default === undefined ? undefined : `${field.default as string}`;
  const shown = (choice: string) => ({ true: 'Yes', false: 'No' })[choice as 'true'] ?? choice;
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {choices.length > 0 ? (
        <select {...common}>
          {!field.required && typeof value !== 'boolean' && <option value="">–</option>}
          {choices.map((choice) => (
            <option value={choice} selected={choice === text}>
              {shown(choice)}
            </option>
          ))}
        </select>
      ) : lines ? (
        <textarea {...common} rows={lines} spellcheck={false}>
          {text}
        </textarea>
      ) : (
        <input {...common} value={text} placeholder={fallback} autocomplete="off" spellcheck={false} />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface ActionProps<Name extends OperationName> extends FormProps<Name> {
  label: string;
  /** What it acts on, where the label is the same in each row. */
  subject?: string;
  /** What will happen. With this or with `fields`, a dialog comes first. */
  explanation?: string;
  kind?: 'primary' | 'danger';
  /** Further buttons for the dialog. */
  extra?: ComponentChildren;
}

/** A button that performs an operation. Those who may not do so do not see it. */
export function Action<Name extends OperationName>({
  label,
  subject,
  explanation,
  kind,
  extra,
  children,
  ...form
}: ActionProps<Name>) {
  const title = subject ? `${label}: ${subject}` : label;
  if (!useMay(form.operation)) return null;
  if (!explanation && !form.fields) {
    return (
      <Form {...form}>
        <button class={kind} aria-label={subject && title}>
          {label}
        </button>
      </Form>
    );
  }
  const intro = (
    <>
      <h2>{title}</h2>
      {explanation && <p>{explanation}</p>}
      {form.forSelection && <p data-selected />}
    </>
  );
  return (
    <div data-key={title}>
      <button type="button" class={kind} aria-label={subject && title} aria-haspopup="dialog" data-open>
        {label}
      </button>
      <dialog aria-label={title} class={Object.keys(form.fields ?? {}).length > 4 ? 'wide' : undefined}>
        <Form {...form} intro={intro}>
          {children}
          <p class="problem" role="alert" />
          <div class="row end">
            <button type="button" data-close>
              Close
            </button>
            {extra}
            <button class={kind === 'danger' ? 'danger solid' : 'primary'}>
              {form.fields && !kind ? 'Save' : label}
            </button>
          </div>
        </Form>
      </dialog>
    </div>
  );
}

/** `values` are those that flip it. */
export function Switch<Name extends OperationName>({
  label,
  on,
  ...form
}: FormProps<Name> & { label: string; on: boolean }) {
  return (
    <Form {...form}>
      <button class="switch" role="switch" aria-checked={on} aria-label={label} disabled={!useMay(form.operation)} />
    </Form>
  );
}

/** A list in a form that filters the page. `choices` are by value. */
export function Filter({ name, label, choices }: { name: string; label: string; choices: Record<string, string> }) {
  const chosen = useView().query.get(name);
  return (
    <select name={name} aria-label={label}>
      <option value="">{label}: all</option>
      {Object.entries(choices).map(([value, text]) => (
        <option value={value} selected={value === chosen}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function TextFilter({ name, label }: { name: string; label: string }) {
  return (
    <input type="search" name={name} aria-label={label} placeholder={label} value={useView().query.get(name) ?? ''} />
  );
}

export const inWords = (codes: readonly string[]) => Object.fromEntries(codes.map((code) => [code, words(code)]));
