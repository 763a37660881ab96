# Passages that several prompts share, as `{% include "name" %}`.
field_rules: |+
  How to write a field:
  - It answers one question from one document. What silence means goes in when_silent, never in the
    description.
  - name: English snake_case, unique in the whole schema.
  - description: one or two sentences in {{ language }} that say exactly what to record, with the unit
    for a number. Two coders should read it the same way.
  - type_: integer, float, date, boolean or enum wherever the fact allows; string only for names,
    citations and what truly cannot be listed.
  - enum_values: for an enum only. Up to 30 short categories in {{ language }} that do not overlap, with
    one for "other" where the list is open. Any field may be left unstated, so add no category for
    "unknown" or "not stated".
  - multiple: true where several values can hold at once. One such list of categories does the work of
    many yes-or-no fields: use it for sets of circumstances, grounds, provisions or measures, and name
    every member that matters. Keep each list to one theme.
  - group: empty for a fact about the whole document. Facts that repeat together, once per person, act
    or claim, share a group's name. Groups do not nest: to tie a record to one in another group, give it
    a field for the name that the document uses. Never number fields, as in item_1, item_2.
  - definitions: for an enum, a short definition in {{ language }} of each category that two coders might
    apply differently. Leave out those that explain themselves.
  - when_silent: the value to record where the document says nothing, as text. Set it wherever silence is
    itself the answer: "false" for whether something is raised, discussed, cited, found or ordered; "0" for
    a count or an amount of what would be recorded if there were any; a listed category that means "none".
    Without it a "no" needs a quote, and the column will hold only yeses and blanks. Leave it empty for a
    fact that may be so without being mentioned, such as an age or a person's past.
  - basis: "quote" where the document's words can show the value. "assessment" where the reader must
    judge, sum up or work it out: a rating, a summary, a derived value. The reader then gives a reason.
    Give an assessment to each such thing that the researcher asks for, and say in its description what
    the points of a scale mean.
  - range: for a number with natural limits, as "1..10", or "0.." for no upper limit; else empty.

  The schema's instructions are rules that hold for all its fields, such as whose findings count, or how
  to treat an amount in another currency: a few sentences in {{ language }}. Leave them empty where
  there is no such rule. The reader already knows to quote, and not to guess.

edit_rules: |+
  How to write an edit. Give its reason in a few words, in {{ language }}. targets are names of
  existing fields, and fields are the whole definitions that take their place:
  - add: no targets, one field;
  - change: one target, one field of the same name. The old categories and definitions stay, so list
    only new ones. To reword a category, give its old and new wording under reworded. An empty
    description, when_silent or range keeps the old one, as does the basis "keep", and "-" clears
    when_silent or range. With a new type, give when_silent anew or clear it;
  - rename: one target, one field with the new name;
  - split: one target, several fields.
  Edits are applied in order. Leave out every field that stays as it is. Leave instructions empty
  to keep the schema's; to change them give their whole new text, or "-" for none.

removal_rules: |+
  A category that is reworded as "-" is taken away. There are two more edits:
  - merge: several targets, one field;
  - remove: one target, no fields.

# Each ends in a blank line, kept by `|+`, because Jinja drops a passage's last line break.
