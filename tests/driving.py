def drive(study, f, evaluations, batch=1):
    for _ in range(evaluations // batch):
        for trial in study.ask(batch):
            study.tell(trial, f(trial.params))
    return study
