# By sitting, the commit whose code made its records, where that is no release's.
20261231T211529.f51b: e139eda
20270101T034536.4ac1: 6ebc86d
20270101T035947.fb75: 6ebc86d
20270101T041406.1b9d: 6ebc86d
20270101T044123.f944: 6ebc86d
