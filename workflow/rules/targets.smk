studies_under_run = planned(lambda plan, wildcards: plan.targets(*plan.studies.run))


for study in plan.studies.targets if plan else []:

    rule:
        name:
            study
        input:
            planned(lambda plan, wildcards, study=study: plan.targets(study)),
