# By sitting, the commit whose code made its records, where that is no release's.
20261231T211529.f51b: e139eda
20270101T000519.6889: e139eda
20270101T002222.2c25: e139eda
20270101T005805.3109: e139eda
