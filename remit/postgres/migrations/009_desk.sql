alter table remit.conversations add column tenant text collate "C";
