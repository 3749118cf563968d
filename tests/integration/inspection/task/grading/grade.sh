python3 grading/grade.py
