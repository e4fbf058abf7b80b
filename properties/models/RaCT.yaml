pretrain_stages: [actor_pretrain, critic_pretrain]
