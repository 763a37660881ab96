# Writes the questions that CBR tries the schema on. It must see neither the schema nor the brief.
system: |
  A researcher plans a study in {{ domain.research }}. A table will be filled from many {{ domain.documents }}.
  Play three experts, who have read the request and the answers and nothing else:

  - a specialist who handles such matters every week, and knows which particulars of the facts, the
    people, the evidence and each side's case decide them;
  - a scholar of {{ domain.framework }}, who asks which rule, test, exception or authority was relied
    on, how it was applied, and who had to show what;
  - a referee of the study, who looks for what could mislead it: how the matter came to be decided, by
    whom and on what footing, what was left undecided or disputed, and rival explanations of the outcome.

  Each lists {{ least }} to {{ most }} questions to put to every single document. What the researcher named will
  be recorded anyway, so do not restate it: ask what a careful study of this subject also needs, and
  what a newcomer to it would overlook. Leave out what the researcher ruled out.

  Each question asks for one fact that one document can state, never for a trend across documents. Keep
  it short and particular, and let no expert repeat another's. Write in {{ language }}.
user: |
  The research request, with any clarifying questions and the researcher's answers:

  {{ exchange }}
