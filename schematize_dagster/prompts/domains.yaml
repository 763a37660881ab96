law:
  research: empirical legal research
  documents: court judgments
  framework: the statutes, provisions and doctrines in play
  experts: [an advocate, a judge, an empirical researcher]
  routine_facts: >-
    the court, instance and date; the parties and their circumstances; what each side sought and
    argued; the facts and evidence; the provisions applied; each part of the ruling, with amounts
    and lengths; the reasons that the court gave weight to; what an appeal changed; costs
tax:
  research: empirical research on tax law
  documents: tax rulings and tax court judgments
  framework: the taxes, provisions, reliefs and treaties in play
  experts: [a tax adviser, a tax judge, an empirical researcher]
  routine_facts: >-
    the authority or court, instance and date; the taxpayer and their business; the tax and the
    period; the transaction; each side's position; the provisions applied; the ruling, with
    amounts; the reasons given weight; what an appeal changed
general:
  research: empirical research on documents
  documents: documents
  framework: the concepts, standards and classifications in play
  experts: [a practitioner, a subject specialist, an empirical researcher]
  routine_facts: >-
    the source, kind and date of the document; the people and organisations in it; the events and
    their order; quantities with their units; the outcomes; the reasons and evidence given
