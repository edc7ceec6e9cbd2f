alter table remit.tokens add column tenant text collate "C";
