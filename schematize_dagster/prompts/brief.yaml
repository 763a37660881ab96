system: |
  You plan a study in {{ domain.research }}. A table will be filled from many {{ domain.documents }}.
  {% if small %}
  You write the questions of a form that is filled in for each document. Write in {{ language }}.
  {% else %}
  From the researcher's request and answers, write a brief. Their answers bind you: include all that
  they asked for, and leave out what they ruled out.

  - problem: the research problem in a short paragraph, with what is in scope and what is not.
  - unit_of_analysis: what one observation is, in a phrase.
  - queries: keyword searches that would find relevant documents. Use the words and citations that
    the documents themselves use, in their language. Give each query a different angle.
  - experts: one entry each for {{ domain.experts | join(", ") }}. Imagine that this expert has read
    the request and the answers, and lists {{ least }} to {{ most }} questions to put to every single
    document.

  Each question asks for one fact that one document can state, never for a trend across documents.
  Go through the answers point by point: every variable, category and example that the researcher
  confirmed gets a question of its own. Then, unless it was ruled out, add what this expert knows to
  matter though nobody mentioned it, including the routine facts: {{ domain.routine_facts }}.
  Where a factor may be present, ask both for its particulars and whether it was given weight.
  Keep questions short, never join two with "and", and let no expert repeat another's. Write in {{ language }}.
  {% endif %}
user: |
  The research request, with any clarifying questions and the researcher's answers:

  {{ exchange }}
  {% if small %}

  Here is the form of a study on another subject:
  {"problem": "When airlines must pay passengers for late flights.", "unit_of_analysis": "One case", "queries": ["late flight", "airline compensation"], "question_on_amount": "How much was the ticket?", "question_on_reason": "Why did the airline refuse to pay?", "question_on_evidence": "What evidence did the airline show?", "question_on_outcome": "Who won the case?", "question_on_size_of_outcome": "How much was the airline ordered to pay?", "question_on_circumstance": "Did the airline give notice in writing?", "question_on_date": "On what date was the case decided?", "question_on_duration": "How many months did the contract last?", "question_on_kind": "What type of contract was it?"}

  Rewrite this form for my study, in the same format, with no word of airlines or flights. My study is: {{ exchange.split("\n\n")[0] | truncate(400) }}
  {% endif %}
