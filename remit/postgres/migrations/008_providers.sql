alter table remit.operations add column tenant text collate "C";
alter table remit.escalations add column tenant text collate "C";
