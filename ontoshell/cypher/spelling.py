from ontoshell.model.spelling import nearest as nearest
from ontoshell.model.spelling import suggestion as suggestion
